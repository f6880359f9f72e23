package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/keydiff/keydiff/ingest/internal/header"
	"github.com/keydiff/keydiff/ingest/internal/spoolscan"
	"github.com/keydiff/keydiff/ingest/internal/text"
	"github.com/keydiff/keydiff/internal/feed"
	"github.com/keydiff/keydiff/row"
)

var (
	errRule    = errors.New("a line of dashes under the header marks a padded spool; pass --format sqlplus or --format sqlcmd, or --format csv if the dashes are data")
	errWrapped = errors.New("the rows are wrapped over several lines; spool again with a larger SET LINESIZE, or sqlcmd -w")
)

// underlines reports whether line is a rule of dashes at least as long as the
// line above. Shorter dashes are more likely to stand for missing values.
func underlines(line, above []byte) bool {
	return spoolscan.RuleDelimiter(line) != 0 && !spoolscan.IsNoise(above) &&
		len(bytes.TrimSpace(line)) >= utf8.RuneCount(bytes.TrimSpace(above))
}

// spool reads the output of SQL*Plus or sqlcmd. The header is the line above the
// first rule of dashes; a spool with no rule has it where CSV would.
func (s settings) spool(in *input) (feed.Source, error) {
	c := spoolscan.Config{SQLCmd: s.format == formatSQLCmd}
	rows, err := in.cutFooter(s.TempDir)
	if err != nil {
		return nil, err
	}
	head, all, err := in.peek(16 * headSize)
	if err != nil {
		return nil, err
	}
	start, found := findRule(head, &c)
	if c.Delimiter == s.delimiter {
		s.use(optionDelimiter)
	}
	if !found {
		s.use(optionDelimiter | optionNoHeader)
		search := header.Search{Parse: parseSpoolTitle, Delimiters: s.delimiters(",;\t|"), Key: s.Key, NoHeader: s.NoHeader}
		var reading header.Reading
		head, reading, err = findHeader(in, search)
		if err != nil {
			return nil, err
		}
		start, c.Delimiter, all = reading.Records[0].Start, reading.Delimiter, in.ended
	}
	for i, line := range bytes.Split(head[:start], []byte{'\n'}) {
		if err := spoolscan.CheckMessage(line); err != nil {
			return nil, fault(in.place(int64(i+1)), err)
		}
	}
	place := in.place(text.Lines(head[:start]) + 1)
	names, n, err := spoolscan.New(c).ParseRow(nil, head[start:], all)
	switch {
	case err != nil:
		return nil, fault(place, err)
	case found && wrapped(head[start+n:]):
		return nil, fault(place, errWrapped)
	case !row.Valid(head[start : start+n]):
		return nil, fault(place, text.ErrEncoding)
	}
	c.Width = names.Width()
	if s.NoHeader && !found {
		names = header.Numbers(c.Width)
	} else {
		c.Header, start = names, start+n
	}
	t := text.Input{Line: text.Lines(head[:start]), NewParser: func() text.Parser { return spoolscan.New(c) }}
	in.skip(start)
	// Every column counts as used: sqlcmd leaves a computed one without a name.
	return table(place, names, []header.Record{{Row: header.Numbers(c.Width)}}, func(schema *arrow.Schema) (feed.Source, error) {
		t.Schema = schema
		src, err := in.rows(t)
		if err != nil || rows < 0 {
			return src, err
		}
		return spoolscan.Counted(src, rows), nil
	})
}

// cutFooter leaves out the count of rows that ends a spool, and returns it or -1.
func (in *input) cutFooter(tempDir string) (int64, error) {
	if err := in.keep(tempDir); err != nil {
		return 0, err
	}
	tail, err := in.tail(headSize)
	start, rows := spoolscan.Footer(tail)
	if err != nil || start < 0 {
		return -1, err
	}
	in.window(in.offset, in.end-int64(len(tail)-start))
	return rows, nil
}

// findRule sets c's rule and delimiter, and returns where the line above starts.
func findRule(head []byte, c *spoolscan.Config) (above int, found bool) {
	const mostLines = 200 // an echoed query can be long
	pos, lines := 0, 0
	var before []byte
	for line := range bytes.Lines(head) {
		if underlines(line, before) {
			c.Rule, c.Delimiter = line, spoolscan.RuleDelimiter(line)
			return pos - len(before), true
		}
		pos, before, lines = pos+len(line), line, lines+1
		if lines == mostLines {
			break
		}
	}
	return 0, false
}

// wrapped reports whether the header goes on under the rule that starts rest.
func wrapped(rest []byte) bool {
	lines := bytes.SplitN(rest, []byte{'\n'}, 4)
	return len(lines) > 2 && bytes.HasPrefix(lines[2], []byte("---")) && spoolscan.RuleDelimiter(lines[2]) != 0
}

func parseSpoolTitle(dst row.Row, src []byte, delimiter byte, last bool) (row.Row, int, error) {
	return spoolscan.New(spoolscan.Config{Delimiter: delimiter}).ParseRow(dst, src, last)
}

// footerGuard refuses the footer or the error of a spool with one column, which would
// otherwise pass for a row.
type footerGuard struct{ text.Parser }

func (g footerGuard) Parse(b *feed.Block, src []byte, last bool) (int, error) {
	n, err := g.Parser.Parse(b, src, last)
	if !bytes.Contains(b.Data, []byte(" row")) && !bytes.Contains(b.Data, []byte("ORA-")) && !bytes.Contains(b.Data, []byte("Msg ")) {
		return n, err
	}
	for i := range b.Len() {
		line := bytes.TrimLeft(src[b.Marks[i]:b.Marks[i+1]], "\r\n")
		cause := spoolscan.CheckMessage(line)
		if program := text.SpoolFooter(line); program != "" {
			cause = fmt.Errorf("this is the row count that ends a spool; pass --format %s", program)
		}
		if cause != nil {
			cause = fmt.Errorf("%w, or pass --format csv if it is data", cause)
			return 0, &text.SyntaxError{Offset: int(b.Marks[i+1]) - len(line), Err: cause}
		}
	}
	return n, err
}
