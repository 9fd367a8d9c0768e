"""The locked child processes in which models run. They import no Django, and know no label or path."""
