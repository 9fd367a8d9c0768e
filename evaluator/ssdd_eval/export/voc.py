"""Pascal VOC's layout, for upright boxes. No pixel is added to a corner, as in SSDD's own files."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .loadable import loadable
from .parts import Export, File, class_name, text, written


def voc_files(export: Export) -> Iterator[File]:
    yield from loadable(export, _label_files(export))
    yield from export.images("JPEGImages")
    for role, part in export.roles.items():
        if part in export.splits:
            yield f"ImageSets/Main/{role}.txt", text(export.splits[part].names)
    if export.dataset.train.names:
        yield "ImageSets/Main/trainval.txt", text(export.dataset.train.names)


def _label_files(export: Export) -> Iterator[File]:
    ship = {"name": class_name(export.dataset), "pose": "Unspecified", "truncated": "0", "difficult": "0"}
    for split in export.labelled_splits.values():
        labels = split.labels[export.label_kind]
        corners = labels.shapes.bounds.T.tolist()
        rows_by_image = labels.rows_by_image(len(split.names))
        for name, (width, height), rows in zip(split.names, split.size.tolist(), rows_by_image, strict=True):
            root = Element("annotation")
            SubElement(root, "folder").text = "JPEGImages"
            SubElement(root, "filename").text = export.dataset.image_file_name(name)
            _add(root, "size", {"width": str(width), "height": str(height), "depth": "3"})
            for row in rows:
                box = zip(("xmin", "ymin", "xmax", "ymax"), map(written, corners[row]), strict=True)
                _add(_add(root, "object", ship), "bndbox", dict(box))
            indent(root)
            yield f"Annotations/{name}.xml", tostring(root) + b"\n"


def _add(parent: Element, tag: str, fields: Mapping[str, str]) -> Element:
    element = SubElement(parent, tag)
    for name, value in fields.items():
        SubElement(element, name).text = value
    return element
