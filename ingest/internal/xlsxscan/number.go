package xlsxscan

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// style says what a number stands for.
type style struct{ date, clock bool }

func (b *Book) readStyles(part string) error {
	var sheet struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := b.decode(part, &sheet); err != nil {
		return err
	}
	// Quoted and escaped text, colours, locales, and words that are not fields.
	literal := regexp.MustCompile(`"[^"]*"|[\\_*].|\[([^hms\]]|[hms]+[^hms\]])[^\]]*\]|general|am/pm|a/p`)
	fraction := regexp.MustCompile(`s\]?[.,]0+`)
	custom := map[int]style{}
	for _, f := range sheet.Formats {
		code := literal.ReplaceAllString(strings.ToLower(f.Code), "")
		// Only a fraction of a second has places for digits, so elsewhere letters are a unit.
		if first, _, _ := strings.Cut(code, ";"); strings.ContainsAny(fraction.ReplaceAllString(first, "s"), "0#?") {
			code = ""
		}
		clock := strings.ContainsAny(code, "hs")
		custom[f.ID] = style{date: strings.ContainsAny(code, "yd") || !clock && strings.Contains(code, "m"), clock: clock}
	}
	for _, c := range sheet.Cells {
		s, ok := custom[c.Format]
		if !ok {
			s = builtIn(c.Format)
		}
		b.styles = append(b.styles, s)
	}
	return nil
}

// builtIn describes the formats that a workbook uses without listing them.
func builtIn(id int) style {
	switch {
	case id == 22:
		return style{date: true, clock: true}
	case 18 <= id && id <= 21, id == 32, id == 33, 45 <= id && id <= 47:
		return style{clock: true}
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return style{date: true}
	}
	return style{}
}

// appendDays appends a count of days as a date, a time or both, to the
// millisecond, which is all that Excel keeps. It reports whether it could.
func (b *Book) appendDays(dst, number []byte, s style) ([]byte, bool) {
	const day, lastDay = 24 * 60 * 60 * 1000, 2958465 // 9999-12-31
	days, err := strconv.ParseFloat(string(number), 64)
	if err != nil || !(days >= 0 && days < lastDay+1) {
		return dst, false
	}
	ms := int64(math.Round(days * day))
	if !s.date {
		dst = fmt.Appendf(dst, "%02d", ms/(day/24))
		return time.UnixMilli(ms).UTC().AppendFormat(dst, ":04:05.999"), true
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case b.mac:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 60: // Excel counts a 29 February 1900
		ms += day
	}
	return s.appendDate(dst, time.UnixMilli(epoch.UnixMilli()+ms).UTC()), true
}

func (s style) appendDate(dst []byte, t time.Time) []byte {
	if s.clock || !t.Equal(t.Truncate(24*time.Hour)) {
		return t.AppendFormat(dst, "2006-01-02 15:04:05.999")
	}
	return t.AppendFormat(dst, time.DateOnly)
}

// appendISO appends a date or a time of a strict workbook as appendDays would.
func (s style) appendISO(dst, text []byte) []byte {
	for _, layout := range [...]string{"2006-01-02T15:04:05", time.DateOnly, time.TimeOnly, "T15:04:05"} {
		t, err := time.Parse(layout, strings.TrimSuffix(string(text), "Z"))
		t = t.Round(time.Millisecond)
		switch {
		case err != nil:
		case t.Year() == 0, s.clock && !s.date && t.Year() < 1900:
			return t.AppendFormat(dst, "15:04:05.999")
		default:
			return s.appendDate(dst, t)
		}
	}
	return append(dst, text...)
}
