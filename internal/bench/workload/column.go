package workload

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"uuid"
)

const defaultWidth = 21

// kind is how a column's cells are drawn.
type kind uint8

const (
	serialKey kind = iota
	uuidKey
	tenantKey
	localKey
	twoWords
	price
	sku
	word
	status
	country
	postcode
	address
	count
	weight
	flag
	date
	timestamp
	joined
	note
)

type column struct {
	name string
	kind kind
	// values is the number of distinct words or counts. A joined column moves to
	// its next value every stride rows of a key.
	values, stride int
	// nulls is the percentage of NULL cells.
	nulls int
}

func (c *column) isKey() bool { return c.kind <= localKey }

// bare reports whether JSON has the column's cells without quotes.
func (c *column) bare() bool {
	return slices.Contains([]kind{serialKey, localKey, price, count, weight, flag}, c.kind)
}

// planColumns lays out a product catalogue. Where a key has many rows they
// differ in the joined columns, as the rows of a join do.
func (p *Pair) planColumns() {
	catalogue := []column{
		{name: "name", kind: twoWords},
		{name: "price", kind: price},
		{name: "sku", kind: sku},
		{name: "brand", kind: word, values: 2000, nulls: 5},
		{name: "category", kind: word, values: 60},
		{name: "status", kind: status},
		{name: "country", kind: country},
		{name: "city", kind: word, values: wordCount, nulls: 3},
		{name: "postcode", kind: postcode, nulls: 3},
		{name: "contact", kind: address, nulls: 15},
		{name: "quantity", kind: count, values: 2000},
		{name: "weight", kind: weight, nulls: 10},
		{name: "rating", kind: count, values: 6, nulls: 20},
		{name: "in_stock", kind: flag},
		{name: "created", kind: date},
		{name: "updated_at", kind: timestamp},
		{name: "site", kind: joined, values: 6, stride: 1},
		{name: "channel", kind: joined, values: 6, stride: 6},
		{name: "tag", kind: joined, values: 400, stride: 36},
		{name: "note", kind: note, nulls: 40},
	}
	if p.Shape.NoteBytes > 0 {
		catalogue[len(catalogue)-1].nulls = 0
	}
	key := [...][]column{
		Serial:    {{name: "id", kind: serialKey}},
		UUID:      {{name: "id", kind: uuidKey}},
		Composite: {{name: "tenant", kind: tenantKey}, {name: "id", kind: localKey}},
	}[p.Shape.Key]
	var rest []column
	for i := range max(1, cmp.Or(p.Shape.Width, defaultWidth)-len(key)) {
		c := catalogue[i%len(catalogue)]
		if i >= len(catalogue) {
			c.name = fmt.Sprint(c.name, "_", 1+i/len(catalogue))
		}
		rest = append(rest, c)
	}
	p.columns = slices.Concat(key, rest)
	if p.Shape.KeyLast {
		p.columns = slices.Concat(rest, key)
	}
	// An edit must still count when "updated_at" is ignored or rows are filtered
	// by "status", and must not make two rows of a key equal.
	for i, c := range p.columns {
		if !c.isKey() && c.kind != timestamp && c.kind != status && c.kind != joined {
			p.editable = append(p.editable, i)
		}
	}
}

// draw appends the cell that d chooses for row nth of a key. NULL is nothing.
func (p *Pair) draw(dst []byte, c *column, d dice, key, nth uint64) []byte {
	const tenants = 50
	if c.nulls > 0 && d.roll(100) < c.nulls {
		return dst
	}
	switch c.kind {
	case serialKey:
		return strconv.AppendUint(dst, 100_000+7*key+uint64(d.roll(7)), 10)
	case uuidKey:
		var id uuid.UUID
		binary.BigEndian.PutUint64(id[:], uint64(d))
		binary.BigEndian.PutUint64(id[8:], mix(key+golden))
		return append(dst, id.String()...)
	case tenantKey:
		return append(dst, p.words[key%tenants]...)
	case localKey:
		return strconv.AppendUint(dst, 1+key/tenants, 10)
	case twoWords:
		dst = append(append(dst, p.words[d.roll(wordCount)]...), ' ')
		return append(dst, p.words[d.roll(wordCount)]...)
	case price:
		return digits(append(number(dst, d.roll(1+d.roll(3000))), '.'), d.roll(100), 2)
	case sku:
		return digits(append(dst, byte('A'+d.roll(26)), byte('A'+d.roll(26)), '-'), d.roll(1e6), 6)
	case word:
		return append(dst, p.words[d.roll(c.values)]...)
	case status:
		return append(dst, [...]string{Active, Active, Active, "paused", "retired"}[d.roll(5)]...)
	case country:
		const codes = "USDEFRGBJPBRINCAAUESITNLSEPLMXKR"
		return append(dst, codes[2*d.roll(len(codes)/2):][:2]...)
	case postcode:
		return digits(dst, d.roll(1e5), 5)
	case address:
		return append(number(append(dst, p.words[d.roll(wordCount)]...), d.roll(100)), "@example.org"...)
	case count:
		return number(dst, d.roll(1+d.roll(c.values)))
	case weight:
		return digits(append(number(dst, d.roll(30)), '.'), d.roll(1000), 3)
	case flag:
		return strconv.AppendBool(dst, d.roll(4) > 0)
	case date:
		return append(dst, p.dates[d.roll(dayCount)]...)
	case timestamp:
		dst = digits(append(append(dst, p.dates[d.roll(dayCount)]...), ' '), d.roll(24), 2)
		return digits(append(digits(append(dst, ':'), d.roll(60), 2), ':'), d.roll(60), 2)
	case joined:
		return append(dst, p.words[d.roll(200)+int(nth)/c.stride%c.values]...)
	}
	return p.drawNote(dst, d)
}

func (p *Pair) drawNote(dst []byte, d dice) []byte {
	size := len(dst) + cmp.Or(p.Shape.NoteBytes, 1+d.roll(38))
	for {
		d = dice(mix(uint64(d) + golden))
		dst = append(dst, p.words[d.roll(wordCount)]...)
		if len(dst) >= size {
			return dst
		}
		gap := " "
		if p.Shape.Quoted && d.roll(12) == 0 {
			gap = [...]string{", ", "\n", ` 12" `}[d.roll(3)]
		}
		dst = append(dst, gap...)
	}
}

func number(dst []byte, n int) []byte { return strconv.AppendInt(dst, int64(n), 10) }

// digits appends n with leading zeros.
func digits(dst []byte, n, width int) []byte {
	dst = append(dst, "000000"[:width]...)
	for i := len(dst) - 1; n > 0; i, n = i-1, n/10 {
		dst[i] += byte(n % 10)
	}
	return dst
}
