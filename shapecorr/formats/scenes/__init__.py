"""glTF scenes, and the materials, images and attributes that any mesh file may carry."""
