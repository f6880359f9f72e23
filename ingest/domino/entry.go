package domino

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// entry is a line of a view: a document or, without a UNID, a category or total.
type entry struct {
	Position position `xml:"position,attr"`
	UNID     string   `xml:"unid,attr"`
	Children int      `xml:"children,attr"`
	Siblings int      `xml:"siblings,attr"`
	// Conflict marks the losing copy of a document that two replicas have changed.
	Conflict bool   `xml:"conflict,attr"`
	Cells    []cell `xml:"entrydata"`
}

type cell struct {
	Number   *int      `xml:"columnnumber,attr"`
	Name     string    `xml:"name,attr"`
	Category bool      `xml:"category,attr"`
	Items    []element `xml:",any"`
}

// element is a text, number or datetime, or a list or pair of them.
type element struct {
	name  string
	text  string
	items []element
}

// UnmarshalXML keeps the characters that Domino writes as elements in their places.
func (e *element) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var text strings.Builder
	for {
		token, err := d.Token()
		switch t := token.(type) {
		case xml.CharData:
			text.Write(t)
		case xml.EndElement:
			e.name, e.text = start.Name.Local, text.String()
			return nil
		case xml.StartElement:
			err = e.addChild(d, t, &text)
		}
		if err != nil {
			return err
		}
	}
}

func (e *element) addChild(d *xml.Decoder, start xml.StartElement, text *strings.Builder) error {
	switch start.Name.Local {
	case "break":
		text.WriteByte('\n')
		return d.Skip()
	case "nonxmlchar":
		var c struct {
			Code string `xml:"value,attr"`
		}
		if err := d.DecodeElement(&c, &start); err != nil {
			return err
		}
		code, err := strconv.ParseInt(strings.TrimLeft(c.Code, "xX"), 16, 32)
		if err != nil || !utf8.ValidRune(rune(code)) {
			return fmt.Errorf("<nonxmlchar> has the value %q, which is no character", c.Code)
		}
		text.WriteRune(rune(code))
		return nil
	}
	e.items = append(e.items, element{})
	return d.DecodeElement(&e.items[len(e.items)-1], &start)
}

// position is a place in a view's outline, such as 2.3.1.
type position []int

func (p *position) UnmarshalText(text []byte) error {
	for part := range strings.SplitSeq(string(text), ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return fmt.Errorf("%q is not a position", text)
		}
		*p = append(*p, n)
	}
	return nil
}

func (p position) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(p)), "[]"), " ", ".")
}

func (p position) under(parent position) bool {
	return len(p) > len(parent) && slices.Equal(p[:len(parent)], parent)
}

// values flattens elements. Notes does not tell an empty value from none.
func values(dst []string, items []element) []string {
	for _, e := range items {
		switch name := e.name; {
		case name == "datetimepair":
			dst = append(dst, strings.Join(values(nil, e.items), "/"))
		case strings.HasSuffix(name, "list"):
			dst = values(dst, e.items)
		case e.text == "":
		case name == "datetime":
			dst = append(dst, isoTime(strings.TrimSpace(e.text)))
		case name == "number":
			dst = append(dst, strings.TrimSpace(e.text))
		default:
			dst = append(dst, e.text)
		}
	}
	return dst
}

// isoTime respells 20240814T130000,00-04 and its shorter forms in ISO 8601.
// Instants go to UTC, so that servers in different zones agree. Anything else
// stays as the server wrote it.
func isoTime(text string) string {
	for _, form := range [...][2]string{
		{"20060102T150405Z07", time.RFC3339Nano},
		{"20060102T150405Z0700", time.RFC3339Nano},
		{"20060102T150405", "2006-01-02T15:04:05.99"},
		{"20060102", time.DateOnly},
		{"T150405", "15:04:05.99"},
	} {
		if t, err := time.Parse(form[0], text); err == nil {
			return t.UTC().Format(form[1])
		}
	}
	return text
}

var errNotView = errors.New("not the XML of a Domino view")

// decode passes on the entries of one or more pages of XML. Each page first
// reports the number of top-level entries in the view, or -1.
func decode(r io.Reader, page func(total int) error, visit func(*entry) error) error {
	d := xml.NewDecoder(r)
	d.CharsetReader = charset.NewReaderLabel
	inView := false
	for {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF) && inView:
			return nil
		case errors.Is(err, io.EOF):
			return errNotView
		case err != nil:
			return fmt.Errorf("the XML is damaged or cut off: %w", err)
		}
		start, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		switch name := strings.ToLower(start.Name.Local); {
		case name == "viewentries":
			inView = true
			err = page(topLevelEntries(start))
		case name == "viewentry" && inView:
			var e entry
			if err := d.DecodeElement(&e, &start); err != nil {
				return fmt.Errorf("the XML is damaged or cut off: %w", err)
			}
			err = visit(&e)
		case name == "html":
			err = ErrLogin
		default:
			err = fmt.Errorf("%w: it has the element <%s>", errNotView, start.Name.Local)
		}
		if err != nil {
			return err
		}
	}
}

func topLevelEntries(start xml.StartElement) int {
	for _, a := range start.Attr {
		if n, err := strconv.Atoi(a.Value); err == nil && a.Name.Local == "toplevelentries" {
			return n
		}
	}
	return -1
}
