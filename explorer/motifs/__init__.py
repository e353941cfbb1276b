"""The plots and views of motif discovery."""
