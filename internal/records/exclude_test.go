package records

import (
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
)

func TestGlobsLeaveOutFilesAndFolders(t *testing.T) {
	cases := []struct {
		options        Options
		excluded, kept []string
	}{
		{Options{Exclude: ".git"}, []string{".git", ".git/HEAD", "a/.git/b/c"}, []string{".gitignore", "a.git/b"}},
		{Options{Exclude: "*.{o,tmp}\nlost+found"}, []string{"a.o", "b/.tmp", "lost+found/1"}, []string{"a.ob", "A.O"}},
		{Options{Exclude: "build/"}, []string{"build/a", "x/build/a"}, []string{"build", "x/build"}},
		{Options{Exclude: "/build\n./out/"}, []string{"build", "build/a", "out/a"}, []string{"x/build", "x/out/a"}},
		{Options{Exclude: "src/*.o"}, []string{"src/a.o"}, []string{"src/x/a.o", "x/src/a.o"}},
		{Options{Exclude: "src/**/*.o"}, []string{"src/a.o", "src/x/y/a.o"}, []string{"a.o"}},
		{Options{Exclude: "caf\u00e9\n\\!a\\[1\\]"}, []string{"cafe\u0301/a", "!a[1]"}, []string{"cafe", "!a1"}},
		{Options{Exclude: "*.JPG", IgnoreCase: true, By: "path"}, []string{"a.jpg", "b.Jpg"}, []string{"a.png"}},
	}
	for _, c := range cases {
		format, err := c.options.Format(Input{Directory: true})
		if err == nil {
			format, err = format.WithOwnRules()
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range slices.Concat(c.excluded, c.kept) {
			if got := format.Excludes(path); got != slices.Contains(c.excluded, path) {
				t.Errorf("%q excludes %q: %v", c.options.Exclude, path, got)
			}
		}
	}
}

func TestAListOfFilesLeavesOutWhatIsExcluded(t *testing.T) {
	got, err := read(Options{By: "path", Exclude: ".git"}, "a\n.git/HEAD\nb\n")
	if err != nil || !slices.Equal(got.keys, []string{"a", "b"}) {
		t.Errorf("got %q, %v", got.keys, err)
	}
}

func TestBadGlobsAreRefused(t *testing.T) {
	for _, r := range []refusal{
		{options: Options{By: "path", Exclude: "a["}, says: "is not a glob"},
		{options: Options{By: "path", Exclude: "/"}, says: "is not a glob"},
		{options: Options{By: "path", Exclude: "*.o\n!keep.o"}, says: "git or rsync"},
		{options: Options{By: "path", Exclude: "{,}{,}{,}{,}{,}"}, says: "limit of 4"},
		{options: Options{By: "content", Exclude: "a"}, says: "no paths"},
		{options: Options{Exclude: "a"}, says: "for directories"},
	} {
		r.code = failure.BadOption
		r.check(t)
	}
}
