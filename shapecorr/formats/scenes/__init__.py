"""A mesh together with what it carries: attributes, UVs and materials, in any format."""
