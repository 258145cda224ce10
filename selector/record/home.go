package record

import (
	"cmp"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// The annotation has a line for each group with no strategy:
//
//	SELECTOR OPTIONS SERVICE CREATED NAME LABELS
//
// NAME and LABELS are the shape, and - stands for what is empty.
var homeLine = form{hex, hex, nameBytes, timeBytes, letters + "*-", wordBytes + "./*=,-"}

// Home is the Service that a group belongs with, and what that looks like. The zero value is no home.
type Home struct {
	Service string
	// Created tells the Service from a later one of the same name.
	Created string
	Shape   catalog.Shape
}

// NewHome makes a candidate the home.
func NewHome(service *catalog.Service, shape catalog.Shape) Home {
	return Home{Service: service.Name, Created: created(service), Shape: shape}
}

// created is - for a Service that has only been read from a file.
func created(service *catalog.Service) string {
	if service.Created.IsZero() {
		return "-"
	}
	return FormatTime(service.Created)
}

// Is reports whether the Service, which may be nil, is the home Service.
func (h Home) Is(service *catalog.Service) bool {
	return service != nil && service.Name == h.Service && created(service) == h.Created
}

// GroupHome is one line.
type GroupHome struct {
	Group route.GroupKey
	Home
}

// Homes is the lines of the annotation.
type Homes []GroupHome

// ParseHomes reads the annotation.
func ParseHomes(text string) (homes Homes) {
	for _, words := range homeLine.lines(text) {
		if len(words) > len(homeLine) {
			continue
		}
		home := Home{Service: words[2], Created: words[3], Shape: catalog.Shape{Name: fromDash(words[4])}}
		if words[5] != "-" {
			home.Shape.Labels = strings.Split(words[5], ",")
		}
		homes = append(homes, GroupHome{route.GroupKey{Selector: words[0], Options: words[1]}, home})
	}
	return homes
}

// Of returns the group's home.
func (h Homes) Of(group route.GroupKey) Home {
	for _, line := range h {
		if line.Group == group {
			return line.Home
		}
	}
	return Home{}
}

// String leaves out the groups that have no home, and any line that takes more than its share of the limit.
func (h Homes) String() string {
	var lines []string
	for _, home := range h {
		labels := cmp.Or(strings.Join(home.Shape.Labels, ","), "-")
		line := strings.Join([]string{home.Group.String(), home.Service, home.Created, cmp.Or(home.Shape.Name, "-"), labels}, " ")
		if home.Service != "" && len(line) < route.MaxHomeBytes/len(h) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
