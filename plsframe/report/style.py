"""The style sheet."""

CSS = """
*{box-sizing:border-box}
html{color-scheme:light;-webkit-print-color-adjust:exact;print-color-adjust:exact}
body{margin:0;background:#fff;color:#20262c;overflow-wrap:break-word;
  font:15px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,"Liberation Sans",Arial,sans-serif}
main{max-width:1040px;margin:auto;padding:32px 32px 56px}
h1{font-size:1.75em;line-height:1.2;margin:0;letter-spacing:-.01em}
h2{font-size:1.25em;margin:1.7em 0 .7em;padding-bottom:.25em;border-bottom:1px solid #d8dde2}
h3{font-size:1em;margin:1.2em 0 .3em}
p{margin:.5em 0}
header p,.note,figure p,dt{color:#59636e}
header p{margin:.3em 0 1.2em}
.note,figure p{font-size:.88em}
.verdict{--tone:#1f6aa5;--tint:#f1f6fb;border-left:5px solid var(--tone);background:var(--tint);
  border-radius:0 6px 6px 0;padding:1em 1.4em}
.verdict.weak{--tone:#d08000;--tint:#fdf7ea}
.verdict.none{--tone:#c4261d;--tint:#fcf1f0}
.verdict h2{border:0;margin:0 0 .3em;padding:0;font-size:1.3em;line-height:1.3}
.verdict ul{margin:.6em 0 .2em;padding-left:1.2em}
.verdict li{margin:.2em 0}
dl,dd{margin:0}
.tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(8.5em,1fr));gap:.7em;margin:1em 0}
.tiles div{border:1px solid #d8dde2;border-radius:6px;padding:.55em .9em;max-width:20em}
.tiles dt{font-size:.82em}
.tiles dd{font-size:1.45em;font-weight:600;line-height:1.3}
.facts div{display:grid;grid-template-columns:10em minmax(0,1fr);gap:1em;padding:.15em 0}
.grid{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:1.4em 2em;margin:1em 0}
figure{margin:0;min-width:0}
figure.wide{grid-column:1/-1}
figcaption{font-weight:600}
figure p{margin:.2em 0 0}
svg{display:block;width:100%;height:auto}
svg *{stroke-linejoin:round}
.scroll{overflow-x:auto}
table{border-collapse:collapse;width:100%;margin:.5em 0;font-size:.92em}
th,td{padding:.3em .7em;text-align:left;vertical-align:top;border-bottom:1px solid #e7eaee}
th{border-bottom-color:#aab2bb;font-weight:600;vertical-align:bottom}
td{max-width:44em}
td:first-child{max-width:16em}
.number{text-align:right;font-variant-numeric:tabular-nums}
td.number{white-space:nowrap}
.chosen{background:#e6f0f9;font-weight:600}
pre{background:#f5f7f9;border-radius:6px;margin:.5em 0;padding:.8em 1em;white-space:pre-wrap;
  font:.85em/1.5 ui-monospace,Menlo,Consolas,"Liberation Mono",monospace}
details pre{max-height:24em;overflow:auto}
summary{cursor:pointer;color:#1f6aa5}
@media screen and (max-width:700px){
  main{padding:18px 14px}
  .grid{grid-template-columns:minmax(0,1fr)}
  .facts div{display:block}
  th,td{padding:.3em .4em}
  .verdict{padding:.8em 1em}
}
@page{margin:15mm 14mm;
  @bottom-right{content:counter(page) " / " counter(pages);font:8pt sans-serif;color:#59636e}}
@media print{
  body{font-size:9.5pt}
  main{max-width:none;padding:0}
  figure,tr,.tiles,.facts,.verdict{break-inside:avoid}
  h2,h3{break-after:avoid}
  th,td{padding:.15em .5em}
  .scroll{overflow:visible}
  details pre{max-height:none}
  details:not([open]) summary::after{content:" (in the HTML file)"}
}
"""
