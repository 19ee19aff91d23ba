// What the built-in types and functions give. src/lang/resolve/library.rs explains the notation.

package library

// `Self` is the type of the value that a method is called on.

// A pointer here means that the value may or may not be one.
type Any_ interface {
	op_variable() *Self
}

// A package is described as a type, whose methods are its functions.
type context interface {
	Background() Context
	TODO() Context
}
type errors interface {
	New(...any) error
}
type fmt interface {
	Errorf(...any) error
}

func append[S any](items S, more ...any) S
func len(value any) int
func cap(value any) int
func int(value any) int
func int64(value any) int64
func float64(value any) float64
func string(value any) string

// An operator's operands must be of one type, if they are of these.
type Operand interface {
	op_operand() Self
}

// A variable that starts as a constant takes the constant's default type.
type integer interface {
	Operand
	op_variable() int
}
type character interface {
	Operand
	op_variable() int32
}
type float interface {
	Operand
	op_variable() float64
}

type (
	bool_    interface{ Operand }
	string_  interface{ Operand }
	int_     interface{ Operand }
	int8_    interface{ Operand }
	int16_   interface{ Operand }
	int32_   interface{ Operand }
	int64_   interface{ Operand }
	uint_    interface{ Operand }
	uint8_   interface{ Operand }
	uint16_  interface{ Operand }
	uint32_  interface{ Operand }
	uint64_  interface{ Operand }
	float32_ interface{ Operand }
	float64_ interface{ Operand }
	tuple    interface{ Operand }
)

type slice[T any] interface {
	Operand
	op_index(at any) T
	op_item() T
	op_key() int
}

type map_[K, V any] interface {
	op_index(key any) V
	op_item() V
	op_key() K
}

type chan_[T any] interface {
	op_key() T
}
