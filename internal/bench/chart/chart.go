// Package chart draws small, self-contained SVG charts.
package chart

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

const (
	ink    = "#1f2328"
	faint  = "#d0d7de"
	grey   = "#8c959f"
	accent = "#0969da"
)

// canvas has its own background, so that it can be read on a dark page.
type canvas struct{ strings.Builder }

func newCanvas(width, height float64, title string) *canvas {
	c := &canvas{}
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %g" width="%[1]g" role="img" font-family="system-ui, sans-serif" font-size="12" fill="%[3]s">`, width, height, ink)
	c.add(`<title>%s</title><rect width="100%%" height="100%%" rx="6" fill="#fff"/>`, html.EscapeString(title))
	c.text(12, 22, `font-size="14" font-weight="600"`, title)
	return c
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) text(x, y float64, attributes, text string) {
	c.add(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, html.EscapeString(text))
}

func (c *canvas) end() string { return c.String() + "</svg>\n" }

// Bar is one value, with the Name before it and the Label after it.
type Bar struct {
	Name, Label string
	Value       float64
}

// Group is a run of bars, of which the first stands out.
type Group struct {
	Name string
	Bars []Bar
}

// Bars draws groups of horizontal bars, all to one scale.
func Bars(title string, groups []Group) string {
	const width, top, left, room, pitch, gap = 760, 40, 240, 400, 18, 12
	height, longest := float64(top), 0.0
	for _, g := range groups {
		height += float64(pitch*len(g.Bars) + gap)
		for _, b := range g.Bars {
			longest = max(longest, b.Value)
		}
	}
	c := newCanvas(width, height, title)
	y := float64(top)
	for _, g := range groups {
		c.text(12, y+11, `font-weight="600"`, g.Name)
		colour := accent
		for _, b := range g.Bars {
			length := max(1, room*b.Value/longest)
			c.text(left-8, y+11, `text-anchor="end"`, b.Name)
			c.add(`<rect x="%d" y="%g" width="%.1f" height="14" fill="%s"/>`, left, y, length, colour)
			c.text(left+length+6, y+11, "", b.Label)
			y, colour = y+pitch, grey
		}
		y += gap
	}
	return c.end()
}

// Point is a rate reached with a number of workers.
type Point struct {
	Workers int
	Rate    float64
	Label   string
}

// Scaling draws rates against workers, beside the line of perfect scaling. The
// points ascend from one worker.
func Scaling(title string, points []Point) string {
	const width, height, left, right, top, bottom = 300, 220, 28, 272, 56, 180
	most := float64(points[len(points)-1].Workers)
	ideal := most * points[0].Rate
	highest := ideal
	for _, p := range points {
		highest = max(highest, p.Rate)
	}
	x := func(workers float64) float64 { return left + (right-left)*workers/most }
	y := func(rate float64) float64 { return bottom - (bottom-top)*rate/highest }

	c := newCanvas(width, height, title)
	c.add(`<path d="M%d %dV%dH%d" fill="none" stroke="%s"/>`, left, top, bottom, right, faint)
	c.add(`<path d="M%d %dL%d %.1f" stroke="%s" stroke-dasharray="4 4"/>`, left, bottom, right, y(ideal), grey)
	var line []string
	labelled := float64(right + 100)
	for _, p := range slices.Backward(points) {
		px, py := x(float64(p.Workers)), y(p.Rate)
		line = append(line, fmt.Sprintf("%.1f,%.1f", px, py))
		c.add(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"><title>%s</title></circle>`, px, py, accent, html.EscapeString(p.Label))
		if labelled-px >= 28 { // else the labels would overlap
			c.text(px, py-9, `text-anchor="middle"`, p.Label)
			c.text(px, bottom+15, `text-anchor="middle"`, fmt.Sprint(p.Workers))
			labelled = px
		}
	}
	c.add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, strings.Join(line, " "), accent)
	c.text((left+right)/2, height-8, `text-anchor="middle"`, "workers")
	return c.end()
}
