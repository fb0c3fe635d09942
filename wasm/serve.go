//go:build js && wasm

package main

import (
	"github.com/setmeet/setmeet/intersect"
)

// runServing is runIntersection for the side that speaks first, and decides the key rules.
func runServing(h *host) error {
	job := h.Get("job")
	mine, keys, err := hashSide(h, "")
	if err != nil {
		return err
	}
	options := intersect.Options{
		KeyRules:  keys.KeyRules,
		Seed:      uint64(job.Get("numbers").Get("seed").Float()),
		OnMessage: h.reportMessage,
	}
	if job.Get("shareKeys").Truthy() {
		options.Elements = keys.Keys
	}
	h.await("connect")
	if job.Get("kind").String() == "invite" {
		if err := openRoom(mine, keys.KeyRules); err != nil {
			return err
		}
	}
	result, err := intersect.Serve(h.socket(), keys.Set, options)
	if err != nil {
		return err
	}
	return finish(mine, keys, result)
}
