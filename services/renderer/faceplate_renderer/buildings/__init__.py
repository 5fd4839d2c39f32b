"""Buildings from IFC models: reading them, staging their rooms, and comparing surveys with them."""
