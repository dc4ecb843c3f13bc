"""Files in and out, as shapes and plain arrays. Only this package knows a file format."""
