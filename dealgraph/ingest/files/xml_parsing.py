"""This module parses XML without fetching or expanding any entity."""

from lxml import etree

from dealgraph.errors import InputError
from dealgraph.ingest.files.input_files import refuse_xml_entities


def safe_parser() -> etree.XMLParser:
    """Return a parser that leaves entities alone and drops comments."""
    return etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)


def parse_xml(content: bytes) -> etree._Element:
    """Return the root of a whole document. One that is damaged or declares entities raises an `InputError`."""
    refuse_xml_entities(content)
    try:
        return etree.fromstring(content.lstrip(), safe_parser())
    except etree.XMLSyntaxError as error:
        raise InputError(f"the XML is damaged ({error}).") from error
