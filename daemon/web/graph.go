package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/mattn/go-runewidth"

	"driftless/daemon/api"
	"driftless/internal/stack"
)

// The drawing's measures, in pixels. A label is in a monospaced face, so its width is known here.
const (
	nodeHeight  = 48
	columnGap   = 64
	rowGap      = 14
	letterWidth = 8
	nodePadding = 14
	longestName = 44
)

type graphPage struct {
	// Drawings holds one for each set of stacks that depend on each other.
	Drawings []drawing
	// Alone holds the first of the stacks that have no dependency and are none.
	Alone     []*api.Stack
	MoreAlone int
}

type drawing struct {
	Width, Height, NodeHeight int
	Nodes                     []*node
	// Edges holds SVG paths, each from a dependency to the stack that needs it.
	Edges []string
}

type node struct {
	*api.Stack
	Label       string
	X, Y, Width int

	needs, neededBy []*node
	column          int
	measured, drawn bool
}

func (s *site) graph(r *http.Request) (view, error) {
	status, err := s.svc.Status(r.Context(), nil)
	return view{Name: "graph", Title: "Dependencies", Data: layOut(status.Stacks)}, err
}

func layOut(stacks []api.Stack) (page graphPage) {
	nodes := link(stacks)
	for _, n := range nodes {
		if len(n.needs)+len(n.neededBy) == 0 {
			page.Alone = append(page.Alone, n.Stack)
		} else if !n.drawn {
			page.Drawings = append(page.Drawings, place(n.family(nil)))
		}
	}
	page.Alone, page.MoreAlone = first(page.Alone, firstRows)
	return page
}

func link(stacks []api.Stack) []*node {
	nodes, byID := make([]*node, len(stacks)), map[stack.ID]*node{}
	for i := range stacks {
		nodes[i] = &node{Stack: &stacks[i]}
		byID[stacks[i].ID] = nodes[i]
	}
	for _, n := range nodes {
		for _, id := range n.Dependencies {
			if upstream := byID[id]; upstream != nil {
				n.needs, upstream.neededBy = append(n.needs, upstream), append(upstream.neededBy, n)
			}
		}
	}
	return nodes
}

// family adds the node to members, and all that it is connected with.
func (n *node) family(members []*node) []*node {
	n.drawn, members = true, append(members, n)
	for _, other := range slices.Concat(n.needs, n.neededBy) {
		if !other.drawn {
			members = other.family(members)
		}
	}
	return members
}

// depth is the length of the longest chain of dependencies. A cycle is cut where it closes.
func (n *node) depth() int {
	if !n.measured {
		n.measured = true
		column := 0
		for _, upstream := range n.needs {
			column = max(column, upstream.depth()+1)
		}
		n.column = column
	}
	return n.column
}

// pull is the height at which the node's edges would be shortest.
func (n *node) pull() (y int) {
	for _, upstream := range n.needs {
		y += upstream.Y
	}
	return y / max(1, len(n.needs))
}

// place puts each stack in a column to the right of all that it needs.
func place(members []*node) drawing {
	const shortestBox = 20 // Letters: room for a status with its activity.
	var columns [][]*node
	for _, n := range members {
		for len(columns) <= n.depth() {
			columns = append(columns, nil)
		}
		columns[n.depth()] = append(columns[n.depth()], n)
	}
	d := drawing{Nodes: members, NodeHeight: nodeHeight}
	x := 0
	for _, column := range columns {
		slices.SortFunc(column, func(a, b *node) int { return cmp.Or(a.pull()-b.pull(), cmp.Compare(a.ID, b.ID)) })
		letters, y := shortestBox, 0
		for _, n := range column {
			n.Label = label(n.ID)
			letters = max(letters, runewidth.StringWidth(n.Label))
		}
		width := letters*letterWidth + 2*nodePadding
		for _, n := range column {
			// Rows line up across columns, which leaves lanes for the edges.
			n.X, n.Y, n.Width = x, max(y, n.pull()-n.pull()%(nodeHeight+rowGap)), width
			y = n.Y + nodeHeight + rowGap
		}
		d.Width, d.Height = x+width, max(d.Height, y)
		x += width + columnGap
	}
	for _, n := range members {
		for _, upstream := range n.needs {
			d.Edges = append(d.Edges, edge(upstream, n))
		}
	}
	return d
}

// label keeps the end of a long name, which is the part that tells it from its neighbours.
func label(id stack.ID) string {
	if excess := runewidth.StringWidth(string(id)) - longestName; excess > 0 {
		return runewidth.TruncateLeft(string(id), excess+1, "…")
	}
	return string(id)
}

// edge crosses the columns that it skips in the gap between two rows, where it hides behind no box.
func edge(from, to *node) string {
	x, y := from.X+from.Width, from.Y+nodeHeight/2
	path := fmt.Sprintf("M%d %d", x, y)
	curveTo := func(toX, toY int) {
		path += fmt.Sprintf("C%d %d %[1]d %[4]d %[3]d %[4]d", (x+toX)/2, y, toX, toY)
		x, y = toX, toY
	}
	if to.column > from.column+1 {
		lane := to.Y + nodeHeight + rowGap/2
		curveTo(x+columnGap, lane)
		curveTo(to.X-columnGap, lane)
	}
	curveTo(to.X, to.Y+nodeHeight/2)
	return path + "m-7 -4l7 4l-7 4"
}
