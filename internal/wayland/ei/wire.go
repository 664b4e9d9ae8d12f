package ei

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
)

// object names one end of an interface. The handshake is 0, so elsewhere 0 means none.
type object uint64

// A message starts with its object, its whole length and its opcode.
const (
	headerSize = 16
	maxMessage = 4 << 10
)

// Requests, numbered as in libei's protocol.xml.
const (
	handshakeVersion     = 0
	handshakeFinish      = 1
	handshakeContextType = 2
	handshakeName        = 3
	handshakeInterface   = 4
	connectionSync       = 0
	pingpongDone         = 0
	seatBind             = 1
	deviceStartEmulating = 1
	deviceFrame          = 3
	pointerMotion        = 1
	scrollDiscrete       = 2
	buttonButton         = 1
	keyboardKey          = 1
)

// Events, likewise. A seat, a device and each part of a device end with onDestroyed.
const (
	onHandshakeVersion = 0
	onConnection       = 2
	onDisconnected     = 0
	onSeat             = 1
	onInvalidObject    = 2
	onPing             = 3
	onDestroyed        = 0
	onCapability       = 2
	onSeatDone         = 3
	onDevice           = 4
	onRegion           = 4
	onInterface        = 5
	onResumed          = 7
	onPaused           = 8
	onMappingID        = 12
	onKeymap           = 1
	onModifiers        = 3
)

var order = binary.NativeEndian

// requests are encoded messages, to be sent in one write.
type requests []byte

func (r *requests) add(to object, opcode uint32, arguments ...any) {
	start := len(*r)
	data := order.AppendUint64(*r, uint64(to))
	data = order.AppendUint32(order.AppendUint32(data, 0), opcode)
	for _, argument := range arguments {
		switch value := argument.(type) {
		case uint32:
			data = order.AppendUint32(data, value)
		case int32:
			data = order.AppendUint32(data, uint32(value))
		case float32:
			data = order.AppendUint32(data, math.Float32bits(value))
		case uint64:
			data = order.AppendUint64(data, value)
		case object:
			data = order.AppendUint64(data, uint64(value))
		case string:
			data = append(order.AppendUint32(data, uint32(len(value)+1)), value...)
			data = append(data, make([]byte, 4-len(value)%4)...)
		default:
			panic("ei: the protocol has no such type")
		}
	}
	order.PutUint32(data[start+8:], uint32(len(data)-start))
	*r = data
}

// event is one message from the compositor. Reading past its end gives zeros, and sets short.
type event struct {
	from   object
	opcode uint32
	rest   []byte
	short  bool
}

var errMalformed = errors.New("the compositor sent a malformed message")

// cutEvent returns nil if data does not start with a whole message yet.
func cutEvent(data []byte) (first *event, rest []byte, err error) {
	if len(data) < headerSize {
		return nil, data, nil
	}
	length := order.Uint32(data[8:])
	if length < headerSize || length > maxMessage {
		return nil, data, errMalformed
	}
	if int(length) > len(data) {
		return nil, data, nil
	}
	return &event{from: object(order.Uint64(data)), opcode: order.Uint32(data[12:]), rest: data[headerSize:length]}, data[length:], nil
}

func (e *event) take(size int) []byte {
	if size > len(e.rest) {
		e.short = true
		return make([]byte, size)
	}
	taken := e.rest[:size]
	e.rest = e.rest[size:]
	return taken
}

func (e *event) uint32() uint32 { return order.Uint32(e.take(4)) }
func (e *event) uint64() uint64 { return order.Uint64(e.take(8)) }
func (e *event) object() object { return object(e.uint64()) }

func (e *event) string() string {
	size := int(min(e.uint32(), maxMessage))
	text, _, _ := strings.Cut(string(e.take((size+3)&^3)), "\x00")
	return text
}
