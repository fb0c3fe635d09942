package input

import (
	"context"
	"slices"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/intersect"
)

// ByBoth returns a directory that was loaded by content as if it had been loaded by both,
// without reading its files again.
func (r *Records) ByBoth(ctx context.Context) (*Records, error) {
	both := &Records{source: r.source, format: r.format, files: slices.Clone(r.files)}
	both.format.Files = keys.ByBoth
	for i, f := range both.files {
		both.files[i].key = both.format.FileKey(f.key, f.path)
	}
	var builder intersect.Builder
	err := both.hashKeys(ctx, nil, &builder, true)
	if err != nil {
		return nil, err
	}
	both.Set, both.indexes, err = builder.SetInOrder()
	return both, err
}
