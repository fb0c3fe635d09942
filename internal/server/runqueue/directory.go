package runqueue

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/setmeet/setmeet/internal/server/store"
)

// A directory is the Storage of a lone server. It answers from memory, and writes
// every change but progress to a file for each run.
type directory struct {
	store *store.Store

	mu      sync.Mutex
	all     []Status      // The oldest is first.
	changed chan struct{} // It is closed and replaced at each change of all.
}

// A fileRecord is the content of a run's file.
type fileRecord struct {
	Status
	Run json.RawMessage `json:"run,omitempty"`
}

// OpenDirectory reads the runs in a data directory. One that cannot be read has failed.
func OpenDirectory(data *store.Store) (Storage, error) {
	ids, err := data.Runs()
	if err != nil {
		return nil, err
	}
	d := &directory{store: data, changed: make(chan struct{})}
	for _, id := range ids {
		record, err := d.load(id)
		s := record.Status
		s.ID = id
		if err != nil {
			s.fail(err)
		} else if s.Status == Running {
			s.fail(errCutOff)
		}
		d.all = append(d.all, s)
	}
	sortOldestFirst(d.all)
	return d, nil
}

func (d *directory) load(id string) (fileRecord, error) {
	var record fileRecord
	data, err := d.store.LoadRun(id)
	if err != nil {
		return record, err
	}
	err = json.Unmarshal(data, &record)
	return record, err
}

func (d *directory) save(s Status, result []byte) error {
	data, _ := json.Marshal(fileRecord{Status: s, Run: result}) // All of it came from JSON.
	return d.store.SaveRun(s.ID, data)
}

// announce wakes those who wait for a change. The caller holds mu.
func (d *directory) announce() {
	close(d.changed)
	d.changed = make(chan struct{})
}

// find returns a run, or nil. The caller holds mu for as long as it uses the result.
func (d *directory) find(id string) *Status {
	for i := range d.all {
		if d.all[i].ID == id {
			return &d.all[i]
		}
	}
	return nil
}

func (d *directory) list() ([]Status, <-chan struct{}, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.all), d.changed, nil
}

func (d *directory) add(s Status) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := checkRoom(d.all); err != nil {
		return err
	}
	return d.insert(s, nil)
}

func (d *directory) keep(_ context.Context, s Status, result []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.insert(s, result)
}

// insert stores a new run. The caller holds mu.
func (d *directory) insert(s Status, result []byte) error {
	if err := d.save(s, result); err != nil {
		return err
	}
	d.all = append(d.all, s)
	d.announce()
	return nil
}

func (d *directory) result(id string) ([]byte, error) {
	record, err := d.load(id)
	return record.Run, err
}

func (d *directory) cancel(id string) (Status, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.find(id)
	if s == nil {
		return Status{}, ErrNotFound
	}
	if !s.Active() {
		return *s, ErrEnded
	}
	s.cancel()
	d.announce()
	return *s, d.save(*s, nil)
}

func (d *directory) cancelOrRemove(id string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.find(id)
	if s == nil {
		return ErrNotFound
	}
	defer d.announce()
	if s.Active() {
		// The run is cancelled even if the disk fails, though a restart may then bring it back.
		s.cancel()
		return d.save(*s, nil)
	}
	if err := d.store.DeleteRun(id); err != nil {
		return err
	}
	d.all = slices.DeleteFunc(d.all, func(other Status) bool { return other.ID == id })
	return nil
}

func (d *directory) claim(ctx context.Context) (Status, bool) {
	d.mu.Lock()
	at := slices.IndexFunc(d.all, func(s Status) bool { return s.Status == Queued })
	if at < 0 {
		changed := d.changed
		d.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		return Status{}, false
	}
	defer d.mu.Unlock()
	defer d.announce()
	s := &d.all[at]
	s.Status = Running
	if err := d.save(*s, nil); err != nil {
		s.fail(err)
		_ = d.save(*s, nil) // If this fails too, the file still reads queued, and a restart tries the run again.
	}
	return *s, s.Active()
}

func (d *directory) isActive(id string) (bool, <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.find(id)
	return s != nil && s.Active(), d.changed
}

func (d *directory) setProgress(_ context.Context, id string, p progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.find(id); s != nil && s.Active() {
		s.Progress = p.fraction
		s.Doing = p.doing
		d.announce()
	}
}

func (d *directory) finish(_ context.Context, id string, o outcome) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.find(id)
	if s == nil || !s.Active() {
		return nil
	}
	ended := *s
	ended.end(o)
	err := d.save(ended, o.result)
	// A run is done only once its result is on the disk, but it can fail without the disk.
	if err == nil || ended.Status == Failed {
		*s = ended
		d.announce()
	}
	return err
}
