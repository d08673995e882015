"""Reading and writing other tools' vector files."""
