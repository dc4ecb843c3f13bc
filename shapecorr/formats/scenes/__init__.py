"""What a file holds beside vertices and faces: parts, UVs, materials and attributes."""
