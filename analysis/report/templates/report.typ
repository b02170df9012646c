#let report = json(bytes(sys.inputs.report))
#let muted = rgb("#4b5563")
#let amber = rgb("#fff6dc")

#let (year, month, day) = report.date
#let made-on = datetime(year: year, month: month, day: day)

#set document(title: report.title, date: made-on)
#set text(font: ("Libertinus Serif", "DejaVu Sans", "Noto Sans CJK SC"), size: 10.5pt, lang: "en")
#set page(
  paper: "a4",
  margin: (x: 2cm, y: 2.2cm),
  numbering: "1 / 1",
  header: if report.simulated != none { align(right, text(9pt, rgb("#59289c"), report.simulated)) },
)
#show heading: set block(above: 1.7em, below: 0.8em)
#show heading: set text(13pt)
#show heading.where(level: 2): set text(11pt)

#let note(body) = block(above: 0.6em, below: 0.6em, text(8.5pt, muted, body))

#let data-table(data) = block(above: 1.4em, below: 1.4em, breakable: data.rows.len() > 24, {
  block(sticky: true, below: 0.6em, text(10pt, weight: "bold", data.title))
  set text(9pt, number-width: "tabular")
  // The last text column takes the spare width.
  let stretched = data.numeric.position(numeric => numeric)
  let stretched = if stretched == none { data.numeric.len() - 1 } else { stretched - 1 }
  let wide = data.header.len() > 8
  // At its natural width, a column of long names would leave no room for the others.
  let is-long(at) = data.rows.any(row => row.at(at).first().len() > 40)
  // In a wide table, a figure's heading wraps to the width of its longest word.
  let narrowest(at) = {
    let words = data.header.at(at).split(" ") + data.rows.map(row => row.at(at).first())
    calc.max(31pt, ..words.map(word => measure(word).width)) + 7pt
  }
  context table(
    columns: data.numeric.enumerate().map(((at, numeric)) => {
      if is-long(at) { 2fr } else if at == stretched or (wide and not numeric) { 1fr } else if numeric and wide { narrowest(at) } else { auto }
    }),
    align: (x, y) => (if data.numeric.at(x) { right } else { left }) + if y == 0 { bottom } else { top },
    stroke: none,
    inset: (x: if wide { 2.5pt } else { 6pt }, y: 3pt),
    table.header(
      table.hline(stroke: 0.8pt),
      ..data.header.map(title => text(8.5pt, title)),
      table.hline(stroke: 0.4pt),
    ),
    ..data.rows.map(row => row.map(((cell, bold)) => if bold { strong(cell) } else { cell })).flatten(),
    table.hline(stroke: 0.8pt),
  )
  data.notes.map(note).join()
})

#let entry(data) = block(above: 1em, breakable: data.answer.len() > 600, {
  block(sticky: true, below: 0.5em, strong(data.number + " " + data.question))
  data.answer
  if data.open [ #highlight(fill: amber)[To complete.] #emph(data.gap)]
})

#let screen(data) = {
  heading(level: 2, data.title)
  let is-long = data.lines.len() > 24 or data.lines.flatten().join().len() > 1800
  block(breakable: is-long, width: 100%, inset: 10pt, radius: 4pt, stroke: 0.5pt + muted, {
    set text(9.5pt)
    for (kind, parts) in data.lines {
      let option(part) = box(inset: 4pt, radius: 3pt, stroke: 0.4pt + muted, part)
      block(above: 0.8em, below: 0.6em, sticky: kind in ("heading", "label"), {
        if kind == "options" { parts.map(option).join(" ") }
        else if kind == "heading" { strong(parts.first()) }
        else if kind == "text" { parts.first() }
        else { text(8.5pt, muted, parts.first()) }
      })
    }
  })
}

#text(19pt, weight: "bold", report.title)
#note(made-on.display("[day padding:none] [month repr:long] [year]"))

#for section in report.sections {
  heading(section.title)
  for part in section.blocks {
    if part.kind == "verdict" {
      block(text(13pt, weight: "bold", part.text))
    } else if part.kind == "notice" {
      block(width: 100%, inset: 7pt, radius: 3pt, fill: amber, text(9.5pt, part.text))
    } else if part.kind == "heading" {
      heading(level: 2, part.text)
    } else if part.kind == "entry" {
      entry(part)
    } else if part.kind == "screen" {
      screen(part)
    } else if part.kind == "str" {
      block(sticky: part != section.blocks.last() and part.text.len() < 100, par(justify: true, part.text))
    } else if part.kind == "chart" {
      block(breakable: false, above: 1.2em, {
        image(bytes(part.svg), format: "svg", width: 100%, alt: part.caption)
        note(part.caption)
      })
    } else {
      data-table(part)
    }
  }
}
