package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"swarm/swarm"
)

// A graph shows at most this much; the timeline lists every task.
const (
	graphColumns = 16
	graphRows    = 7
)

// Sizes in a graph, in pixels. The template draws nodes of this size.
const (
	nodeWidth, nodeHeight = 172, 48
	laneHeight            = 6
	gapX, gapY            = 44, 12
)

// Graph is the file's tasks in columns, each to the right of all it depends on.
type Graph struct {
	Width, Height int
	Nodes         []*Node
	Edges         []string // SVG paths
	Omitted       int      // tasks in columns that are not shown
}

// Node is a task, the rest of a crowded column, or the lane in which an edge crosses a column.
type Node struct {
	X, Y                int
	Label, Remark, Link string
	Title               string
	Status              swarm.Status

	column  int
	parents []*Node
}

func (n *Node) height() int {
	if n.Label == "" {
		return laneHeight
	}
	return nodeHeight
}

// Graph lays the run out. A long one is shown from where the work is.
func (r *Run) Graph() Graph {
	all := r.columns()
	first := slices.IndexFunc(all, func(tasks []*swarm.Task) bool {
		return slices.ContainsFunc(tasks, func(t *swarm.Task) bool { return t.Status != swarm.Completed && t.Status != swarm.Skipped })
	})
	first = max(min(first-1, len(all)-graphColumns), 0)
	shown := all[first:min(first+graphColumns, len(all))]

	columns, nodeOf := make([][]*Node, len(shown)), map[string]*Node{}
	for i, tasks := range shown {
		columns[i] = r.column(i, tasks, nodeOf)
	}
	for _, t := range r.Roots {
		for _, id := range t.Def.DependsOn {
			if from, to := nodeOf[id], nodeOf[t.ID]; from != nil && to != nil && !slices.Contains(to.parents, from) {
				to.parents = append(to.parents, from)
			}
		}
	}
	dropImplied(columns)
	addLanes(columns)
	g := place(columns)
	g.Omitted = len(r.Roots) - len(nodeOf)
	return g
}

// columns groups the file's tasks by the longest path that leads to them.
func (r *Run) columns() [][]*swarm.Task {
	depths := make(map[string]int, len(r.Roots)) // from 1
	var depth func(*swarm.Task) int
	depth = func(t *swarm.Task) int {
		if depths[t.ID] == 0 {
			deepest := 0
			for _, id := range t.Def.DependsOn {
				deepest = max(deepest, depth(r.Task(id)))
			}
			depths[t.ID] = deepest + 1
		}
		return depths[t.ID]
	}
	var columns [][]*swarm.Task
	for _, t := range r.Roots {
		for len(columns) < depth(t) {
			columns = append(columns, nil)
		}
		columns[depth(t)-1] = append(columns[depth(t)-1], t)
	}
	return columns
}

// column makes the nodes of one column. In a crowded one the least urgent tasks share the last.
func (r *Run) column(index int, tasks []*swarm.Task, nodeOf map[string]*Node) []*Node {
	var rest []*swarm.Task
	if len(tasks) > graphRows {
		slices.SortStableFunc(tasks, func(a, b *swarm.Task) int { return byUrgency(r.StatusOf(a), r.StatusOf(b)) })
		tasks, rest = tasks[:graphRows-1], tasks[graphRows-1:]
	}
	var nodes []*Node
	for _, t := range tasks {
		remark := r.remark(t)
		nodeOf[t.ID] = &Node{Label: fit(t.ID, 19), Remark: fit(remark, 26), Title: t.ID + ": " + remark, Link: r.Link(t.ID), Status: r.StatusOf(t), column: index}
		nodes = append(nodes, nodeOf[t.ID])
	}
	if len(rest) == 0 {
		return nodes
	}
	more := &Node{Label: count(len(rest)) + " more", Remark: progress(rest), Title: "see the timeline", Link: "#timeline", Status: r.StatusOf(rest[0]), column: index}
	for _, t := range rest {
		nodeOf[t.ID] = more
	}
	return append(nodes, more)
}

func (r *Run) remark(t *swarm.Task) string {
	detail := cmp.Or(t.Agent.ID, "command")
	switch {
	case t.IsLooped():
		detail = fmt.Sprintf("round %d", len(t.Children))
	case len(t.Children) > 0:
		return progress(t.Children)
	case t.Attempts > 1:
		detail = fmt.Sprintf("attempt %d", t.Attempts)
	}
	return fmt.Sprintf("%s · %s", r.StatusOf(t), detail)
}

func progress(tasks []*swarm.Task) string {
	counts := map[swarm.Status]int{}
	for _, t := range tasks {
		counts[t.Status]++
	}
	out := fmt.Sprintf("%s of %s done", count(counts[swarm.Completed]), count(len(tasks)))
	if counts[swarm.Failed] > 0 {
		out += fmt.Sprintf(", %d failed", counts[swarm.Failed])
	}
	return out
}

// fit cuts s to the width of so many Latin letters, since SVG text does not wrap.
func fit(s string, width int) string {
	const firstWide = 0x2e80
	for i, r := range s {
		if width--; r >= firstWide {
			width--
		}
		if width < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

// dropImplied removes each edge that a longer path already stands for.
func dropImplied(columns [][]*Node) {
	above := map[*Node]map[*Node]bool{}
	for _, n := range slices.Concat(columns...) {
		above[n] = map[*Node]bool{}
		for _, parent := range n.parents {
			for ancestor := range above[parent] {
				above[n][ancestor] = true
			}
		}
		n.parents = slices.DeleteFunc(n.parents, func(parent *Node) bool { return above[n][parent] })
		for _, parent := range n.parents {
			above[n][parent] = true
		}
	}
}

// addLanes leads long edges through lanes, so that none runs behind a node.
func addLanes(columns [][]*Node) {
	laneAfter := map[*Node]*Node{}
	for _, n := range slices.Concat(columns...) {
		for i, from := range n.parents {
			for ; from.column+1 < n.column; from = laneAfter[from] {
				if laneAfter[from] == nil {
					laneAfter[from] = &Node{column: from.column + 1, parents: []*Node{from}}
					columns[from.column+1] = append(columns[from.column+1], laneAfter[from])
				}
			}
			n.parents[i] = from
		}
	}
}

// place centres each column, with its nodes in the order of their parents.
func place(columns [][]*Node) Graph {
	const margin = 3 // for outlines
	g := Graph{Width: len(columns)*(nodeWidth+gapX) - gapX + 2*margin}
	heights := make([]int, len(columns))
	for i, nodes := range columns {
		for _, n := range nodes {
			heights[i] += n.height() + gapY
		}
		g.Height = max(g.Height, heights[i]-gapY+2*margin)
	}
	middle := func(n *Node) int { return n.Y + n.height()/2 }
	pull := func(n *Node) (y int) {
		for _, parent := range n.parents {
			y += middle(parent)
		}
		return y / max(len(n.parents), 1)
	}
	for i, nodes := range columns {
		slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Compare(pull(a), pull(b)) })
		y := (g.Height - heights[i] + gapY) / 2
		for _, n := range nodes {
			n.X, n.Y = margin+i*(nodeWidth+gapX), y
			y += n.height() + gapY
			var path strings.Builder
			for _, p := range n.parents {
				fmt.Fprintf(&path, "M%d %dC%d %d %[3]d %[5]d %[6]d %[5]d", n.X-gapX, middle(p), n.X-gapX/2, middle(p), middle(n), n.X)
			}
			if n.Label == "" {
				fmt.Fprintf(&path, "h%d", nodeWidth)
			} else {
				g.Nodes = append(g.Nodes, n)
			}
			if path.Len() > 0 {
				g.Edges = append(g.Edges, path.String())
			}
		}
	}
	return g
}
