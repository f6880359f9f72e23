package file

import (
	"fmt"
	"strconv"
	"unicode/utf8"
)

const (
	xmlHeader    = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas      = "http://schemas.openxmlformats.org/"
	sheetSchema  = schemas + "spreadsheetml/2006/main"
	relationType = schemas + "officeDocument/2006/relationships"
	relations    = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	contentType  = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	sheetEnd     = `</sheetData></worksheet>`
)

type workbookPart struct{ name, text string }

// workbookParts returns the files of a workbook. The last is the sheet, up to
// its first row. Number format 49 is Text, which keeps a cell text even after
// someone has edited it.
func workbookParts() []workbookPart {
	return []workbookPart{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + contentType + `styles+xml"/>` +
			`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentType + `worksheet+xml"/></Types>`},
		{"_rels/.rels", relations +
			`<Relationship Id="rId1" Type="` + relationType + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook xmlns="` + sheetSchema + `" xmlns:r="` + relationType + `">` +
			`<bookViews><workbookView/></bookViews><sheets><sheet name="changes" sheetId="1" r:id="rId1"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", relations +
			`<Relationship Id="rId1" Type="` + relationType + `/worksheet" Target="worksheets/sheet1.xml"/>` +
			`<Relationship Id="rId2" Type="` + relationType + `/styles" Target="styles.xml"/></Relationships>`},
		{"xl/styles.xml", `<styleSheet xmlns="` + sheetSchema + `">` +
			`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
			`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
			`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
			`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
			`<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
			`<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
			`<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/></cellXfs>` +
			`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
		{"xl/worksheets/sheet1.xml", `<worksheet xmlns="` + sheetSchema + `">` +
			`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
			`<sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/><sheetData>`},
	}
}

// appendCellText escapes text for XML. A workbook spells a character that XML
// cannot hold as _xHHHH_, and so must spell the start of any text that looks
// like that the same way.
func appendCellText(dst, text []byte) []byte {
	for i, c := range string(text) {
		switch {
		case c == '<':
			dst = append(dst, "&lt;"...)
		case c == '>':
			dst = append(dst, "&gt;"...)
		case c == '&':
			dst = append(dst, "&amp;"...)
		case c == '\r':
			dst = append(dst, "&#13;"...)
		case notXML(c), c == '_' && looksEscaped(text[i:]):
			dst = fmt.Appendf(dst, "_x%04X_", c)
		default:
			dst = utf8.AppendRune(dst, c)
		}
	}
	return dst
}

func notXML(c rune) bool {
	return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xFFFE || c == 0xFFFF
}

func looksEscaped(text []byte) bool {
	if len(text) < len("_xHHHH_") || text[1] != 'x' {
		return false
	}
	_, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	next, _ := utf8.DecodeRune(text[6:])
	return err == nil && (next == '_' || notXML(next))
}
