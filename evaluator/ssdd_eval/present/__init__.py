"""Reports as people read them: names, tables, charts and drawings. Nothing here knows the site."""
