"""The workbench's tabs. Each is built when first opened, and drawn only while on show."""
