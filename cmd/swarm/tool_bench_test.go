package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"swarm/cmd/swarm/swarmtest"
)

const sentence = "Sales rose in the quarter to 1,234.5, as the firm had said they would. "

// peakMB is the most memory that a live process has held, or 0 without /proc.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if found == nil {
		return 0
	}
	kb, _ := strconv.ParseFloat(string(found[1]), 64)
	return kb / 1024
}

// longPDF has no index of its objects, which a reader rebuilds.
func longPDF(pages int) string {
	var out, kids bytes.Buffer
	text := "BT /F 9 Tf 12 TL 40 760 Td " + strings.Repeat("("+sentence+")' ", 45) + "ET"
	for i := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 5+i)
		fmt.Fprintf(&out, "%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents 4 0 R>> endobj\n", 5+i)
	}
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count %d/Kids[%s]>> endobj\n"+
		"3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> endobj\n4 0 obj <</Length %d>> stream\n%s\nendstream endobj\n%strailer <</Root 1 0 R>>\n",
		pages, &kids, len(text), text, &out)
}

// BenchmarkLargeToolInput is a run that reads ten pages of one large input, and of one ten times as large.
func BenchmarkLargeToolInput(b *testing.B) {
	repeat := func(head, piece, tail string) func(int) string {
		return func(n int) string { return head + strings.Repeat(piece, n/len(piece)) + tail }
	}
	row := "<tr>" + strings.Repeat(`<td colspan=2 style="font:10pt Times;padding:0 1pt"><span>12,345</span></td>`, 8)
	for _, c := range []struct {
		name, tool string
		size       int // in bytes, pages or records
		content    func(size int) string
	}{
		{"text", "read_url", 3e6, repeat("", sentence, "")},
		{"prose", "read_url", 3e6, repeat("<html>", "<p>"+sentence+sentence+`<a href="/more">More</a>`, "")},
		{"filing", "read_url", 3e6, repeat("<html>", "<div>"+sentence+"</div><table>"+strings.Repeat(row, 15)+"</table>", "")},
		{"pieces", "read_url", 3e5, repeat("<html>", sentence+"<!-- --><img>", "")},
		{"hits", "web_search", 3e5, repeat(`{"results":[`, `{"title":"Sales","content":"`+sentence+sentence+`"},`, "{}]}")},
		{"text", "read_document", 1e7, repeat("", sentence, "")},
		{"pdf", "read_document", 300, longPDF},
		{"mcp", "rows", 30_000, func(int) string { return "" }},
	} {
		for _, size := range []int{c.size, 10 * c.size} {
			b.Run(fmt.Sprintf("%s/%s/%d", c.tool, c.name, size), func(b *testing.B) {
				content := c.content(size)
				site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }))
				defer site.Close()
				p := swarmtest.NewProject(b, "task.yaml", toolTask("tools: ["+c.tool+"]"), "swarm.yaml", fmt.Sprintf(
					"web: {allow: [%q], search: {provider: searxng, url: %q}}\nmcp_servers: {fx: %s}", site.Listener.Addr(), site.URL, stdioServer(b, "")))
				name, arguments := c.tool, map[string][]any{
					"read_url": {"url", site.URL}, "web_search": {"query", "sales"}, "read_document": {"file_path", "../inputs/report"}, "rows": {"call_id", "t#1"},
				}[c.tool]
				var turns []swarmtest.Reply
				switch c.tool {
				case "rows":
					name, turns = "read_result", append(turns, swarmtest.Tool("rows", "shape", "text", "offset", 0, "n", size))
				case "read_document":
					p.Write("report", content)
					p.Write("task.yaml", p.Read("task.yaml")+"inputs: [report]")
				}
				for len(turns) < 10 {
					turns = append(turns, swarmtest.Tool(name, append(slices.Clone(arguments), "offset", 100*len(turns))...))
				}
				timeTurns(b, p, turns, `"paging"`)
			})
		}
	}
}

// timeTurns reports the CPU time and peak memory of runs in which a model makes
// these turns, the last of which must give want. A first run fills the caches.
func timeTurns(b *testing.B, p *swarmtest.Project, turns []swarmtest.Reply, want string) {
	pid, peak := make(chan int, 1), make(chan float64, 1)
	p.Use(swarmtest.NewModel(b, swarmtest.Play(turns, func(c *swarmtest.Call) string {
		swarmtest.Contains(b, c.Last(), want)
		peak <- peakMB(<-pid)
		return "done"
	})))
	once := func() (time.Duration, float64) {
		run := p.Start("run", "task.yaml")
		pid <- run.Process.Pid
		ended := run.Exits(0).ProcessState
		return ended.UserTime() + ended.SystemTime(), <-peak
	}
	once()
	var cpu time.Duration
	var most float64
	for b.Loop() {
		used, held := once()
		cpu, most = cpu+used, max(most, held)
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(most, "peak-MB")
}
