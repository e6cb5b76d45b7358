package model

import (
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
)

func TestCallsThatBeginTogetherParseAScriptOnce(t *testing.T) {
	allocations := func(calls int) float64 {
		return testing.AllocsPerRun(1, func() {
			content := fmt.Appendf(nil, "turns:\n  default: [%s]\n", rand.Text())
			for i := range 20000 {
				content = fmt.Appendf(content, "  t%d: [done]\n", i)
			}
			var group sync.WaitGroup
			for range calls {
				group.Go(func() {
					if _, err := (script{}).Stream(t.Context(), &Request{Script: content}, func(string) {}); err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
		})
	}
	if one, many := allocations(1), allocations(8); many > 1.5*one {
		t.Errorf("8 calls make %.0f allocations, and one makes %.0f", many, one)
	}
}
