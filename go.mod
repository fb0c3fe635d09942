module github.com/setmeet/setmeet

go 1.26.8

require github.com/zeebo/blake3 v0.2.4

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/sys v0.50.0 // indirect
)
