package wire

import (
	"bytes"
	"io"
	"math/bits"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TNSColumn is a column as Oracle describes it. Type is its code, such as 2 for NUMBER.
type TNSColumn struct {
	Name                   string
	Type, Precision, Scale int64
	// Object names the type of a column of objects.
	Object string
}

// TNSTable is the answer to a query.
type TNSTable struct {
	Columns []TNSColumn
	// Rows have the bytes of each cell, and none for NULL.
	Rows [][]string
	// Failure, if set, is the error ORA-01555 of the fetch that follows them.
	Failure string
}

// The character sets.
const (
	AL32UTF8 = 873
	US7ASCII = 1
)

// compact is an integer after the count of its bytes, whose top bit is its sign.
func compact(n int64) string {
	sign := int64(0)
	if n < 0 {
		n, sign = -n, 0x80
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	return Little(int64(size)|sign, 1) + Big(n, size)
}

func counted(raw string) string {
	if raw == "" {
		return zeros(1)
	}
	return compact(int64(len(raw))) + Sized(raw)
}

func zeros(n int) string { return strings.Repeat("\x00", n) }

func pair(key, value string, flags int64) string {
	return counted(key) + counted(value) + compact(flags)
}

// summary ends a call, with an error unless code is 0.
func summary(code int64, message string) string {
	out := "\x04" + zeros(1) + compact(code) + zeros(2) + compact(1) + zeros(21)
	if code != 0 {
		out += Sized(message)
	}
	return out
}

func (t TNSTable) describe(charset int64) string {
	out := "\x10\x00" + compact(100) + compact(int64(len(t.Columns))) + "\x01"
	for _, c := range t.Columns {
		scale, set := Little(c.Scale, 1), int64(0)
		if slices.Contains([]int64{2, 180, 181, 183, 231}, c.Type) {
			scale = compact(c.Scale)
		}
		if c.Type == 1 || c.Type == 96 {
			set = charset
		}
		out += Little(c.Type, 1) + zeros(1) + Little(c.Precision, 1) + scale + compact(100) + zeros(4) + compact(set) + "\x01" + compact(100) +
			"\x01" + Little(int64(len(c.Name)), 1) + counted(c.Name) + zeros(1) + counted(c.Object) + zeros(2)
	}
	return out + zeros(6)
}

func (t TNSTable) data() string {
	if len(t.Rows) == 0 {
		return ""
	}
	out := "\x06\x00" + compact(int64(len(t.Columns))) + zeros(1) + compact(int64(len(t.Rows))) + zeros(3)
	for _, r := range t.Rows {
		out += "\x07"
		for _, cell := range r {
			out += Sized(cell)
		}
	}
	return out
}

var statement = regexp.MustCompile(`(SELECT|ALTER|SET|BEGIN)[ -~\s]*`)

// Oracle starts a server that speaks TNS and TTC, for a database in a character set. answer
// gives the rows of each query, which must be under 250 bytes long.
func Oracle(t testing.TB, charset int64, answer func(query string) TNSTable) *Server {
	const data = 6
	return listen(t, func(s *Server, conn net.Conn) {
		if _, body := packet(conn, 0); len(body) <= 62 { // the connection's description follows
			packet(conn, 0)
		}
		reply, failure := "\x00\x20\x00\x00\x02\x00\x00\x00"+Big(314, 2)+zeros(2)+"\x20\x00\x20\x00\x00\x01\x00\x00\x00\x20"+zeros(10), ""
		for {
			if _, err := io.WriteString(conn, reply); err != nil {
				return
			}
			header, body := packet(conn, 0)
			if header == nil || header[4] != data || len(body) < 3 {
				return
			}
			switch call := body[2:]; {
			case bytes.HasPrefix(call, []byte("\x03\x5e")):
				query := string(statement.Find(call))
				s.note(query)
				reply = summary(0, "")
				if strings.HasPrefix(query, "SELECT") {
					table := answer(query)
					reply, failure = table.describe(charset)+table.data()+table.end(), table.Failure
				}
			case bytes.HasPrefix(call, []byte("\x03\x05")):
				reply = summary(1555, failure)
			default:
				reply = greeting(call, charset)
			}
			reply = Big(int64(len(reply)+10), 2) + "\x00\x00\x06" + zeros(5) + reply
		}
	})
}

func (t TNSTable) end() string {
	if t.Failure != "" {
		return summary(0, "")
	}
	return summary(1403, "ORA-01403: no data found")
}

// greeting answers the calls that make up a login.
func greeting(call []byte, charset int64) string {
	switch text := string(call); {
	case call[0] == 1:
		capabilities := zeros(4) + "\x02" + zeros(2) + "\x06" + zeros(32)
		return "\x01\x06\x00mock\x00" + Little(charset, 2) + "\x01\x00\x00" + Big(64, 2) + zeros(9) + Big(2000, 2) + zeros(53) + Sized(capabilities) + "\x02\x02\x01"
	case call[0] == 2:
		return "\x02\x80\x00\x00\x00\x3c\x3c\x3c\x80\x00\x00\x00" + Big(32, 4) + "\x00"
	case strings.HasPrefix(text, "\x03\x76"):
		return "\x08" + compact(2) + pair("AUTH_SESSKEY", strings.Repeat("AB", 48), 0) + pair("AUTH_VFR_DATA", strings.Repeat("CD", 10), 6949) + summary(0, "")
	case strings.HasPrefix(text, "\x03\x73"):
		return "\x08" + compact(2) + pair("AUTH_SESSION_ID", "1", 0) + pair("AUTH_SERIAL_NUM", "1", 0) + summary(0, "")
	case strings.HasPrefix(text, "\x03\x3b"):
		return "\x08" + compact(4) + Sized("mock") + compact(0x13000000) + "\x09"
	}
	return "\x09"
}
