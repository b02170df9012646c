#let report = json(bytes(sys.inputs.report))
#let muted = rgb("#4b5563")

#set document(title: report.title, date: none)
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10.5pt, lang: "en")
#set page(
  paper: "a4",
  margin: (x: 2cm, y: 2.2cm),
  numbering: "1 / 1",
  header: if report.simulated != none { align(right, text(9pt, rgb("#59289c"), report.simulated)) },
)
#show heading: set block(above: 1.7em, below: 0.8em)
#show heading: set text(13pt)

#let note(body) = block(above: 0.6em, below: 0.6em, text(8.5pt, muted, body))

#let data-table(data) = block(above: 1.4em, below: 1.4em, breakable: data.rows.len() > 24, {
  block(sticky: true, below: 0.6em, text(10pt, weight: "bold", data.title))
  set text(9pt, number-width: "tabular")
  // The last text column takes the spare width.
  let stretched = data.numeric.position(numeric => numeric)
  let stretched = if stretched == none { data.numeric.len() - 1 } else { stretched - 1 }
  let wide = data.header.len() > 8
  // In a wide table, a figure's heading wraps to the width of its longest word.
  let narrowest(at) = {
    let words = data.header.at(at).split(" ") + data.rows.map(row => row.at(at).first())
    calc.max(31pt, ..words.map(word => measure(word).width)) + 7pt
  }
  context table(
    columns: data.numeric.enumerate().map(((at, numeric)) => {
      if at == stretched or (wide and not numeric) { 1fr } else if numeric and wide { narrowest(at) } else { auto }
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

#text(19pt, weight: "bold", report.title)

#for section in report.sections {
  heading(section.title)
  for part in section.blocks {
    if part.kind == "text" {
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
