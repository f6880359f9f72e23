package wire

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

// TDSColumn is a name and the bytes that describe a type.
type TDSColumn struct{ Name, Type string }

// Some types, as SQL Server describes them.
const (
	TDSInt  = "\x26\x04"
	TDSText = "\xe7\xc8\x00\x09\x04\xd0\x00\x34"
)

// TDSString is a cell of TDSText.
func TDSString(text string) string { return Little(int64(len(toUTF16(text))), 2) + toUTF16(text) }

// TDSResult returns a result set. Each row is its cells' bytes.
func TDSResult(columns []TDSColumn, rows ...string) string {
	out := "\x81" + Little(int64(len(columns)), 2)
	for _, c := range columns {
		out += "\x00\x00\x00\x00\x01\x00" + c.Type + shortText(c.Name)
	}
	for _, r := range rows {
		out += "\xd1" + r
	}
	return out
}

// The ends of a statement.
var (
	TDSDone = done(0x10)
	// TDSMore says that another result follows.
	TDSMore = done(0x11)
)

func done(status int64) string { return "\xfd" + Little(status, 2) + "\xc1\x00" + Little(0, 8) }

// TDSError ends a statement with an error.
func TDSError(message string) string {
	body := Little(50000, 4) + "\x01\x10" + Little(int64(len(message)), 2) + toUTF16(message) + shortText("mock") + shortText("") + Little(1, 4)
	return token(0xaa, body) + done(2)
}

func shortText(text string) string { return Little(int64(len(text)), 1) + toUTF16(text) }

func token(kind int64, body string) string {
	return Little(kind, 1) + Little(int64(len(body)), 2) + body
}

// SQLServer starts a server that speaks TDS 7.4 without TLS. answer gives the reply to each
// query. One that does not end a statement is followed by the end of the connection.
func SQLServer(t testing.TB, answer func(query string) string) *Server {
	const batch, attention, transaction, login, prelogin = 1, 6, 0x0e, 0x10, 0x12
	return listen(t, func(s *Server, conn net.Conn) {
		for {
			kind, body := tdsMessage(conn)
			var reply string
			switch kind {
			case prelogin:
				reply = "\x00\x00\x0b\x00\x06\x01\x00\x11\x00\x01\xff\x10\x00\x00\x00\x00\x00\x02"
			case login:
				reply = token(0xad, "\x01\x74\x00\x00\x04"+shortText("mock")+"\x10\x00\x00\x00") + done(0)
			case transaction:
				reply = token(0xe3, "\x08\x08"+strings.Repeat("\x01", 8)+"\x00") + done(0)
			case attention:
				reply = done(0x20)
			case batch:
				query := fromUTF16(body[binary.LittleEndian.Uint32(body):])
				s.note(query)
				reply = answer(query)
			default:
				return
			}
			whole := kind != batch || reply[max(len(reply)-len(TDSDone), 0)] == TDSDone[0]
			if !sendTDS(conn, reply, whole) || !whole {
				return
			}
		}
	})
}

func tdsMessage(conn net.Conn) (kind byte, message []byte) {
	for {
		header, body := packet(conn, 2)
		if header == nil {
			return 0, nil
		}
		message = append(message, body...)
		if header[1]&1 != 0 {
			return header[0], message
		}
	}
}

func sendTDS(conn net.Conn, reply string, whole bool) bool {
	for len(reply) > 0 {
		n, status := min(len(reply), 4088), "\x00"
		if n == len(reply) && whole {
			status = "\x01"
		}
		if _, err := io.WriteString(conn, "\x04"+status+Big(int64(n+8), 2)+"\x00\x00\x01\x00"+reply[:n]); err != nil {
			return false
		}
		reply = reply[n:]
	}
	return true
}

func fromUTF16(raw []byte) string {
	var units []uint16
	for pair := range slices.Chunk(raw, 2) {
		units = append(units, binary.LittleEndian.Uint16(pair))
	}
	return string(utf16.Decode(units))
}
