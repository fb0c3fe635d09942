package rest

import "time"

// These are the defaults of the fields of api.Config with the same names.
const (
	DefaultListen       = "127.0.0.1:8080"
	DefaultMaxUpload    = 16 << 30
	DefaultMaxKeys      = 200_000_000
	DefaultMaxSessions  = 256
	DefaultMaxRooms     = 256
	DefaultMaxRoomBytes = 256 << 20
	DefaultRoomExpiry   = time.Hour
	DefaultGrace        = 8 * time.Second // Docker kills a container after ten.
)

// ChangeMax bounds the bytes of a change that the server holds in memory: the body of a PATCH, or
// the keys that a difference removes.
const ChangeMax = 64 << 20
