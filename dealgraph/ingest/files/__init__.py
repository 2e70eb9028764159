"""This package opens files and archives, and splits tables into cells, whatever they hold."""
