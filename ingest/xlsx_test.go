package ingest_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/keydiff/keydiff/ingest"
)

// workbook has a sheet for each list of rows, named A, B and so on.
func workbook(t *testing.T, sheets ...[][]any) string {
	f := excelize.NewFile()
	for i, rows := range sheets {
		name := string(rune('A' + i))
		_, err := f.NewSheet(name)
		for n, cells := range rows {
			corner, _ := excelize.CoordinatesToCellName(1, n+1)
			err = errors.Join(err, f.SetSheetRow(name, corner, &cells))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	b, err := f.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// rawBook has one sheet with a header k, v and the given XML for later rows.
func rawBook(properties, rows string) string {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for name, content := range map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="/officeDocument" Target="/xl/book.xml"/></Relationships>`,
		"xl/book.xml": `<workbook>` + properties + `<sheets><sheet name="S" xmlns:r="r" r:id="1"/></sheets></workbook>`,
		"xl/_rels/book.xml.rels": `<Relationships><Relationship Id="1" Type="/worksheet" Target="/xl/s.xml"/>` +
			`<Relationship Id="2" Type="/styles" Target="styles.xml"/><Relationship Id="3" Type="/sharedStrings" Target="t.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\-mmm"/><numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/>` +
			`<numFmt numFmtId="166" formatCode="#,##0.00 CHF"/><numFmt numFmtId="167" formatCode="mm:ss.00"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="46"/><xf numFmtId="166"/><xf numFmtId="167"/></cellXfs></styleSheet>`,
		"xl/t.xml": `<sst><si><t>k</t></si><si><r><t>v</t></r><rPh><t>no</t></rPh></si><si><t/></si></sst>`,
		"xl/s.xml": `<?xml version="1.0"?><x:worksheet><x:sheetData><x:row><x:c t='s'><x:v>0</x:v></x:c><x:c t="s"><x:v>1</x:v></x:c></x:row>` + rows + `</x:sheetData></x:worksheet>`,
	} {
		w, _ := z.Create(name)
		_, _ = io.WriteString(w, content)
	}
	z.Close()
	return b.String()
}

func TestWorkbooks(t *testing.T) {
	table := [][]any{{"k", "v"}, {"p", 1}}
	when := time.Date(2024, 2, 29, 21, 5, 0, 250e6, time.UTC)
	long := strings.Repeat("x>", 50_000)
	pair := func(a, b string) string { return "<row><c" + a + "</c><c" + b + "</c></row>" }
	checkAll(t, []example{
		{
			"values",
			workbook(t, [][]any{{"k", "v"}, {"007", 0.1}, {true, when}, {"<a> & _x000D_\r\n", nil}}), key,
			`k,v / 007,0.1 / true,"2024-02-29 21:05:00.25" / "<a> & \r\r\n",NULL`,
		},
		{"a title and margins", workbook(t, [][]any{{"Title"}, {}, {nil, "k", "v"}, {}, {nil, "p", 1}}), key, "k,v / p,1"},
		{"no header", workbook(t, [][]any{{"p"}, {"q", 2}}), ingest.Options{NoHeader: true}, "1,2 / p,NULL / q,2"},
		{"the sheet with the key", workbook(t, [][]any{{"notes"}}, table), key, "k,v / p,1"},
		{"two tables", workbook(t, table, table), key, "!--sheet"},
		{"a named sheet", workbook(t, table, [][]any{{"k"}}), ingest.Options{Sheet: "b"}, "k"},
		{"an unknown sheet", workbook(t, table), ingest.Options{Sheet: "c"}, `!the sheets are "Sheet1", "A"`},
		{"a second header", workbook(t, append(table, table...)), key, `!sheet "A" row 3: the header comes again`},
		{"cut off", workbook(t, table)[:3000], key, "!cut off"},
		{"formats", rawBook("", pair(` s="1"><v>45351</v>`, ` s="2"><v>0.10000000000000001</v>`)+pair(` s="1"><v>1</v>`, ` s="3"><v>1.5</v>`)), key, "k,v / 2024-02-29,0.1 / 1900-01-01,36:00:00"},
		{"the 1904 system", rawBook(`<workbookPr date1904="1"/>`, pair(` s="1"><v>1</v>`, ` t="s"><v>2</v>`)), key, `k,v / 1904-01-02,""`},
		{"odd XML", rawBook("", pair(` t="inlineStr"><is><t><![CDATA[<&>]]><!-- > -->&#233;&#x41;</t></is>`, ` t="str"><f>A1</f><v>`+long+`</v>`)), key, "k,v / <&>éA," + long},
		{"a formula with no result", rawBook("", pair(`><v>1</v>`, `><f>A2</f><v/>`)), key, "!row 2: column 2: a formula was never computed"},
		{"a formula left to the next program", rawBook(`<calcPr fullCalcOnLoad="1"/>`, pair(`><f>1</f><v>1</v>`, `><f>A2</f><v>0</v>`)), key, "!column 2: a formula was never computed"},
		{"a formula that gave 0", rawBook("", pair(`><v>1</v>`, `><f>A2-1</f><v>0</v>`)), key, "k,v / 1,0"},
		{"a currency's code", rawBook("", pair(` s="4"><v>12.5</v>`, ` s="5"><v>0.5</v>`)), key, "k,v / 12.5,12:00:00"},
		{"a value beside an inline string", rawBook("", pair(` t="inlineStr"><v>a</v><is><t>a</t></is>`, `><is><t>b</t></is><v>b</v>`)), key, "k,v / a,b"},
		{"strict dates", rawBook("", pair(` t="d" s="1"><v>2024-02-29T00:00:00</v>`, ` t="d"><v>2024-02-29T09:05:00.25Z</v>`)), key, `k,v / 2024-02-29,"2024-02-29 09:05:00.25"`},
		{"a string that is not there", rawBook("", pair(` t="s"><v>3</v>`, `>`)), key, "!damaged"},
	})
}

func FuzzSheetsGiveRowsOrAnError(f *testing.F) {
	f.Add(`<row r="3"><c r="B3" s="1"><v>1.5</v></c></row><row><c t="inlineStr"><is><t>&lt;_x0041_<![CDATA[x]]></t></is></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		if got, err := read(t, "-", ingest.Options{Key: []string{"k"}, Stdin: strings.NewReader(rawBook("", rows))}); err == nil && got == "" {
			t.Error("no header and no error")
		}
	})
}
