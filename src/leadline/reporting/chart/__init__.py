"""A chart as a sheet, a page and files for GIS, CAD and plotters."""
