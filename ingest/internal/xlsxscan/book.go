// Package xlsxscan reads the sheets of a workbook as encoded rows.
//
// It reads the values that are stored, not those shown, so that a number format
// cannot hide a change. excelize's row iterator cannot do that for dates, nor
// tell an empty string from no cell.
package xlsxscan

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// maxStrings bounds the memory that a small, highly compressed file can claim.
const maxStrings = 1 << 30

var (
	errStrings = fmt.Errorf("the workbook's shared strings are more than the limit of %d MiB; save it as CSV", maxStrings>>20)
	errNoBook  = errors.New("this is an Office file but not an .xlsx workbook; if it is an .xlsb one, save it as .xlsx")
)

// Book is an open workbook.
type Book struct {
	Sheets []Sheet

	parts   map[string]*zip.File
	strings []byte
	ends    []int32 // shared string i is strings[ends[i]:ends[i+1]]
	styles  []style
	mac     bool // days count from 1904
	// uncomputed is set if its writer left the formulas to whoever opens it.
	uncomputed bool
}

// Sheet is a worksheet.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

type relationships struct {
	List []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:",attr"`
		Target string `xml:",attr"`
	} `xml:"Relationship"`
}

// Open reads everything but the sheets.
func Open(r io.ReaderAt, size int64) (*Book, error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("the workbook is cut off or damaged: %w", err)
	}
	b := &Book{parts: map[string]*zip.File{}, ends: []int32{0}}
	for _, f := range z.File {
		b.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	main, err := b.mainPart()
	if err != nil {
		return nil, err
	}
	var links relationships
	var workbook struct {
		Properties struct {
			Mac bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			Due bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := errors.Join(b.decode(main, &workbook), b.decode(path.Join(path.Dir(main), "_rels", path.Base(main)+".rels"), &links)); err != nil {
		return nil, err
	}
	b.mac, b.uncomputed = workbook.Properties.Mac, workbook.Calculation.Due
	worksheets := map[string]string{}
	for _, l := range links.List {
		part, absolute := strings.CutPrefix(l.Target, "/")
		if !absolute {
			part = path.Join(path.Dir(main), part)
		}
		switch path.Base(l.Type) {
		case "worksheet":
			worksheets[l.ID] = part
		case "sharedStrings":
			err = b.readStrings(part)
		case "styles":
			err = b.readStyles(part)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, s := range workbook.Sheets {
		if part := worksheets[s.ID]; part != "" {
			b.Sheets = append(b.Sheets, Sheet{Name: s.Name, Hidden: s.State != "" && s.State != "visible", part: part})
		}
	}
	return b, nil
}

// mainPart returns the one that lists the sheets.
func (b *Book) mainPart() (string, error) {
	const links = "_rels/.rels"
	main := "xl/workbook.xml"
	if b.parts[links] != nil {
		var found relationships
		if err := b.decode(links, &found); err != nil {
			return "", err
		}
		for _, l := range found.List {
			if path.Base(l.Type) == "officeDocument" {
				main = path.Clean("/" + l.Target)[1:]
			}
		}
	}
	if path.Ext(main) != ".xml" || strings.HasPrefix(main, "word/") || strings.HasPrefix(main, "ppt/") {
		return "", errNoBook
	}
	return main, nil
}

func (b *Book) open(part string) (io.ReadCloser, error) {
	f := b.parts[strings.ToLower(part)]
	if f == nil {
		return nil, fmt.Errorf("the workbook is damaged: it lacks %q", part)
	}
	return f.Open()
}

func (b *Book) decode(part string, v any) error {
	const most = 256 << 20
	r, err := b.open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := xml.NewDecoder(io.LimitReader(r, most)).Decode(v); err != nil {
		return fmt.Errorf("%w: %w", errXML, err)
	}
	return nil
}

func (b *Book) readStrings(part string) error {
	r, err := b.open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	for t := newTags(r); !t.ends("sst") && err == nil; {
		err = t.next()
		if err == nil && t.opens("si") {
			b.strings, err = t.richText(b.strings, "si")
			b.ends = append(b.ends, int32(len(b.strings)))
			if 4*len(b.ends) > maxStrings {
				return errStrings
			}
		}
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r) // the checksum is checked at the end
	}
	return err
}
