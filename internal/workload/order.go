package workload

import "strconv"

const mostLines = 8

// Order is an event with an address and a list of goods. Its JSON takes about 700 bytes, has
// three structs and a list of structs, and gives the keys of every object in an order of their own.
type Order struct {
	Event
	City, Street string
	House        int64
	Postcode     int64

	lines    [mostLines]Line
	count    int64
	shuffler dice
}

// Line is one of an order's goods.
type Line struct {
	SKU, Quantity, Cents int64
	Shelf                string
}

var (
	cities  = []string{"Amsterdam", "Bangkok", "Buenos Aires", "Cairo", "Kraków", "Lagos", "Mumbai", "Nairobi", "Osaka", "São Paulo"}
	streets = []string{"Harbour Road", "Market Street", "Old Mill Lane", "Station Avenue", "University Boulevard"}
	shelves = []string{"books", "garden", "groceries", "kitchen", "shoes", "sports", "toys"}
)

// Order returns the order that holds the event numbered id.
func (s Stream) Order(id int64) Order {
	var d dice
	d.Seed(^s.Seed, uint64(id))
	o := Order{
		Event: s.Event(id), City: pick(&d, cities), Street: pick(&d, streets),
		House: 1 + d.below(200), Postcode: 10_000 + d.below(90_000), count: 1 + d.below(mostLines),
	}
	for i := range o.count {
		o.lines[i] = Line{SKU: d.below(50_000), Quantity: 1 + d.below(5), Cents: d.below(50_000), Shelf: pick(&d, shelves)}
	}
	o.shuffler = d
	return o
}

// Lines returns the order's goods, of which there is at least one.
func (o *Order) Lines() []Line { return o.lines[:o.count] }

// Append appends o's JSON to dst, with no line break.
func (o Order) Append(dst []byte) []byte {
	return o.object(dst,
		func(b []byte) []byte { return number(b, `"id":`, o.ID) },
		func(b []byte) []byte { return number(b, `"createTime":`, o.CreateTime) },
		func(b []byte) []byte { return quoted(b, `"event":"`, o.Kind) },
		func(b []byte) []byte { return append(uuid(append(b, `"uuid":"`...), o.UUID), '"') },
		func(b []byte) []byte { return hundredths(b, `"price":`, o.Cents) },
		func(b []byte) []byte { return text(b, `"ok":`, strconv.FormatBool(o.Status < 400)) },
		o.appendVisitor, o.appendRequest, o.appendAddress, o.appendLines,
	)
}

func (o *Order) appendVisitor(dst []byte) []byte {
	return o.object(append(dst, `"visitor":`...),
		func(b []byte) []byte { return number(b, `"userId":`, o.UserID) },
		func(b []byte) []byte { return quoted(b, `"country":"`, o.Country) },
		func(b []byte) []byte { return quoted(b, `"ua":"`, o.Agent) },
	)
}

func (o *Order) appendRequest(dst []byte) []byte {
	return o.object(append(dst, `"request":`...),
		func(b []byte) []byte { return append(o.appendURL(append(b, `"url":"`...), escapedSearch), '"') },
		func(b []byte) []byte { return number(b, `"status":`, o.Status) },
		func(b []byte) []byte { return number(b, `"bytes":`, o.Bytes) },
	)
}

func (o *Order) appendAddress(dst []byte) []byte {
	return o.object(append(dst, `"address":`...),
		func(b []byte) []byte { return quoted(b, `"city":"`, o.City) },
		func(b []byte) []byte { return quoted(b, `"street":"`, o.Street) },
		func(b []byte) []byte { return number(b, `"house":`, o.House) },
		func(b []byte) []byte { return append(number(b, `"postcode":"`, o.Postcode), '"') },
	)
}

func (o *Order) appendLines(dst []byte) []byte {
	dst = append(dst, `"items":[`...)
	for _, line := range o.Lines() {
		dst = append(o.object(dst,
			func(b []byte) []byte { return append(number(b, `"sku":"SKU-`, line.SKU), '"') },
			func(b []byte) []byte { return quoted(b, `"shelf":"`, line.Shelf) },
			func(b []byte) []byte { return number(b, `"quantity":`, line.Quantity) },
			func(b []byte) []byte { return hundredths(b, `"price":`, line.Cents) },
		), ',')
	}
	return append(dst[:len(dst)-1], ']')
}

// object appends the members, of which there is at least one, in a random order.
func (o *Order) object(dst []byte, members ...func([]byte) []byte) []byte {
	dst = append(dst, '{')
	for ; len(members) > 0; members = members[1:] {
		next := o.shuffler.below(int64(len(members)))
		dst = append(members[next](dst), ',')
		members[next] = members[0]
	}
	return append(dst[:len(dst)-1], '}')
}

func quoted(dst []byte, before, s string) []byte { return append(text(dst, before, s), '"') }
