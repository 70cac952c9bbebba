// SPDX-License-Identifier: MIT

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.interactive.form.PDAcroForm;
import org.apache.pdfbox.rendering.PDFRenderer;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/** A PDF's first page, and the fields of its XML form. */
record Pdf(BufferedImage page, Map<String, String> fields) {
    static Pdf parse(File file) throws IOException, ParserConfigurationException, SAXException {
        try (PDDocument document = PDDocument.load(file)) {
            // null skips PDFBox's repairs, which index the system's fonts and write a cache.
            PDAcroForm form = document.getDocumentCatalog().getAcroForm(null);
            Map<String, String> fields =
                    form != null && form.hasXFA() ? readFields(form.getXFA().getBytes()) : Map.of();
            return new Pdf(new PDFRenderer(document).renderImage(0), fields);
        }
    }

    private static Map<String, String> readFields(byte[] xml)
            throws IOException, ParserConfigurationException, SAXException {
        // The deliberate flaw: with its default settings, this parser fetches external entities.
        NodeList nodes = DocumentBuilderFactory.newInstance().newDocumentBuilder()
                .parse(new ByteArrayInputStream(xml)).getElementsByTagName("field");
        Map<String, String> fields = new LinkedHashMap<>();
        for (int i = 0; i < nodes.getLength(); i++) {
            Element field = (Element) nodes.item(i);
            fields.put(field.getAttribute("name"), field.getTextContent().strip());
        }
        return fields;
    }
}
