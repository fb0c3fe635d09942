// Package frontend holds the pages and the JavaScript module, for package api to serve
// and for a static site to include.
package frontend

//go:generate go test ../internal/records -run TestJavaScriptHasTheSameOptions -update
//go:generate sh ../scripts/build-wasm
//go:generate sh ../scripts/build-kernels
//go:generate sh ../scripts/build-types

import "embed"

// Files has them under static/. Their names and contents may change.
//
//go:embed static
var Files embed.FS
