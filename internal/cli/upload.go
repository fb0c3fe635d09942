package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/rest"
)

func (s *setCall) put(ctx context.Context) error {
	format, err := s.source.Format(s.flags, false)
	if err != nil {
		return err
	}
	// The server decides the rules, but a directory's keys are made here.
	if format, err = format.WithOwnRules(); err != nil {
		return err
	}
	return s.upload(ctx, format, s.client.Put)
}

func (s *setCall) add(ctx context.Context) error {
	format, err := s.source.Format(s.flags, false)
	if err != nil {
		return err
	}
	set, err := s.client.Describe(ctx, s.name)
	if err != nil {
		return err
	}
	if format, err = adopt(format, set.KeyRules, set.KeyColumns); err != nil {
		return err
	}
	return s.upload(ctx, format, s.client.Add)
}

func (s *setCall) upload(ctx context.Context, format records.Format, send func(context.Context, string, client.Upload) (client.Set, error)) (err error) {
	defer s.source.Close()
	upload := client.Upload{Format: client.Format(s.flags), Public: s.public, ShareKeys: s.shareKeys, AllowEmpty: s.allowEmpty, Condition: s.fenced}
	upload.Follow = false // The links are on this side.
	if s.source.IsDir() {
		upload.Exclude = ""
		upload.Cache = false
		upload.Zero = true
		upload.By = format.Files.String()
		upload.Lines, err = s.listKeys(ctx, format)
	} else {
		content := namedReader{name: s.source.Name}
		content.Reader, err = s.source.Whole()
		upload.Lines = content
	}
	if err != nil {
		return err
	}
	set, err := send(ctx, s.name, upload)
	if refused, ok := errors.AsType[*client.Error](err); ok && rest.IsAboutInput(refused.Code) {
		return fmt.Errorf("%s: %w", s.source.Name, err)
	} else if err != nil {
		return err
	}
	for _, warning := range set.Warnings {
		notify("%s", warning)
	}
	if set.Keyless > 0 {
		notify("%s: left out %s whose key is empty", s.source.Name, counted(set.Keyless, "row"))
	}
	notify("%s has %s", s.name, counted(int64(set.Count), "key"))
	return nil
}

// A namedReader gives client.Upload the name of the file that it has unpacked.
type namedReader struct {
	io.Reader
	name string
}

func (r namedReader) Name() string { return r.name }

// listKeys returns a directory's keys, each ended by NUL. Its files are not uploaded.
func (s *setCall) listKeys(ctx context.Context, format records.Format) (io.Reader, error) {
	endProgress := showHashing(s.source)
	loaded, err := s.source.Load(ctx, format, true)
	endProgress()
	if err != nil {
		return nil, err
	}
	var list bytes.Buffer
	for key, err := range loaded.Keys() {
		if err != nil {
			return nil, err
		}
		list.Write(key)
		list.WriteByte(0)
	}
	return &list, nil
}
