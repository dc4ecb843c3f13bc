"""Stages that improve the winning map below the spacing of its samples."""
