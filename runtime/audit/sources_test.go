package audit

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyIndexesInUseAreKept(t *testing.T) {
	s, page := &Sources{}, strings.Repeat(" ", maxRecentBytes/minRecent)
	once, often := s.index("Once 1.5"), s.index("Often 2.5")
	for i := range 4 * minRecent {
		if s.index(fmt.Sprint(page, i)); s.index("Often 2.5") != often {
			t.Fatal("a text in use was indexed again")
		}
	}
	if s.index("Once 1.5") == once {
		t.Error("an old index was kept")
	}
}
