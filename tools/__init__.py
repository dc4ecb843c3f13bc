"""Scripts for developers: building the shipped model, benchmarks and checks."""
