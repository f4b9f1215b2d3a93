package main

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// cell is text that is safe to print, with its colour kept apart so that it can be measured.
type cell struct {
	text   string
	colour colour
}

func text[T ~string](value T) cell { return cell{text: clean(value)} }

func (c cell) in(tint colour) cell { return cell{c.text, tint} }

func heading(titles ...string) []cell {
	row := make([]cell, len(titles))
	for i, title := range titles {
		row[i] = text(title).in(dim)
	}
	return row
}

// table prints rows in aligned columns.
func (s *screen) table(rows [][]cell) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(c.text))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(s.paint(c.colour, c.text))
			line.WriteString(strings.Repeat(" ", widths[i]-runewidth.StringWidth(c.text)+2))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	s.printf("%s", out.String())
}

// facts prints names beside their values, leaving out the empty ones.
func (s *screen) facts(pairs [][2]string) {
	var rows [][]cell
	for _, pair := range pairs {
		if pair[1] != "" {
			rows = append(rows, []cell{text(pair[0]).in(dim), text(pair[1])})
		}
	}
	s.table(rows)
}

// indented prints a message of any number of lines, set in by two spaces.
func (s *screen) indented(message string) {
	for line := range strings.Lines(cleanLines(strings.TrimSpace(message))) {
		s.printf("%s\n", strings.TrimRight("  "+line, " \n"))
	}
}

// trouble prints what went wrong, under a title.
func (s *screen) trouble(title, message string) {
	s.printf("%s\n", s.paint(red, clean(title)))
	s.indented(message)
}
