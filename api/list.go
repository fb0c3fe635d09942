package api

import (
	"cmp"
	"errors"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/server/store"
)

type listRequest struct {
	Samples bool   `query:"samples" doc:"Also list the generated sample sets, on the first page and beyond its limit"`
	After   string `query:"after" maxLength:"100" doc:"List the sets whose names come after this one"`
	Limit   int    `query:"limit" minimum:"1" maximum:"10000" default:"10000" doc:"The most sets on the page"`
}

type setList struct {
	Sets []description `json:"sets" nullable:"false"`
	Next string        `json:"next,omitempty" doc:"If there are more sets: what to give as after for the next page"`
}

func (s *Server) listSets(c echo.Context, in *listRequest) (*struct{ Body setList }, error) {
	// One set more than was asked for shows whether there is another page.
	found, err := s.catalog.list(in.After, in.Limit+1, roleOf(c) == public)
	if err != nil {
		return nil, err
	}
	page := setList{Sets: []description{}}
	if len(found) > in.Limit {
		found = found[:in.Limit]
		page.Next = found[in.Limit-1].Name
	}
	if in.Samples && in.After == "" {
		found = append(found, s.catalog.samples()...)
		sortByName(found)
	}
	for _, one := range found {
		page.Sets = append(page.Sets, describeListed(one))
	}
	return &struct{ Body setList }{page}, nil
}

// describeListed is describe for a set that may be unreadable.
func describeListed(s *set) description {
	d := describe(s)
	if s.unreadable == nil {
		return d
	}
	why, ok := errors.AsType[*store.UnreadableError](s.unreadable)
	if !ok { // Any other error may show a path on the server.
		why = &store.UnreadableError{File: "record", Reason: "cannot be opened"}
	}
	d.ETag = ""
	d.Error = cannotRead(s.Name, why)
	return d
}

// list returns the first sets whose names come after a name, less the samples. Only their
// descriptions may be used.
func (c *catalog) list(after string, limit int, onlyPublic bool) ([]*set, error) {
	var found []*set
	for name, s := range c.readOnly {
		if name > after && !s.sample {
			found = append(found, s)
		}
	}
	if c.store != nil {
		listings, err := c.store.List(after, limit, func(l store.Listing) bool {
			shadowed := c.readOnly[l.Name] != nil // Another replica may have stored a set of that name.
			return !shadowed && (l.Public || !onlyPublic)
		})
		if err != nil {
			return nil, err
		}
		for _, l := range listings {
			found = append(found, &set{Info: l.Info, unreadable: l.Err})
		}
	}
	sortByName(found)
	return found[:min(limit, len(found))], nil
}

func (c *catalog) samples() (found []*set) {
	for _, s := range c.readOnly {
		if s.sample {
			found = append(found, s)
		}
	}
	return found
}

func sortByName(sets []*set) {
	slices.SortFunc(sets, func(a, b *set) int { return cmp.Compare(a.Name, b.Name) })
}
