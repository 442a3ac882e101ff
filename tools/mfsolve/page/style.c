/* The page's style sheet. Blue is the host and orange the GPU, which the colour-blind tell apart.
 */
#include "parts.h"

static const char COLOURS[] =
    ":root { color-scheme: light dark; --paper: #fff; --panel: #f3f5f8; --line: #d5dae1;\n"
    "  --ink: #1b2028; --faint: #596372; --host: #2767b8; --gpu: #e07b10;\n"
    "  --good: #1c7a43; --doubtful: #946200; --bad: #c02b2b }\n"
    "@media screen and (prefers-color-scheme: dark) {\n"
    "  :root { --paper: #14171c; --panel: #1e232b; --line: #39414d; --ink: #e4e8ee;\n"
    "    --faint: #9ba6b5; --host: #6aa9f4; --gpu: #f5a142;\n"
    "    --good: #5cc98a; --doubtful: #e6bb52; --bad: #f58080 } }\n"
    ".host { --paint: var(--host) } .gpu { --paint: var(--gpu) } .tick { --paint: var(--line) }\n"
    ".good { --paint: var(--good) } .doubtful { --paint: var(--doubtful) }\n"
    ".bad { --paint: var(--bad) }\n";

static const char TEXT[] =
    "* { box-sizing: border-box }\n"
    "body { max-width: 60rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; color: var(--ink);\n"
    "  background: var(--paper); font: .95rem/1.45 system-ui, sans-serif }\n"
    "h1 { margin: 0 0 1rem; font-size: 1.7rem; line-height: 1.2 }\n"
    "h2 { margin: 2.2rem 0 .7rem; padding-bottom: .3rem; font-size: 1.1rem;\n"
    "  border-bottom: 1px solid var(--line) }\n"
    "h1, p, pre { overflow-wrap: anywhere }\n"
    "p { margin: .5rem 0 0 }\n"
    "code, pre { font: .85rem/1.45 ui-monospace, monospace }\n"
    "pre { margin: 0; padding: .7rem 1rem; white-space: pre-wrap; background: var(--panel) }\n"
    ".caption, .legend, .meaning, dt, thead { color: var(--faint); font-size: .85rem }\n"
    ".outcome { padding: .7rem 1rem; background: var(--panel);\n"
    "  border-left: 4px solid var(--paint) }\n"
    ".outcome strong { color: var(--paint); font-size: 1.1rem }\n"
    ".outcome code { float: right; color: var(--faint); line-height: 1.6rem }\n"
    ".tiles { display: grid; grid-template-columns: repeat(6, auto);\n"
    "  gap: .8rem 1rem; margin: 1.2rem 0 0 }\n"
    "dd { margin: 0; font-size: 1.25rem; font-weight: 600; white-space: nowrap }\n"
    ".pair, .patterns { display: grid; grid-template-columns: 1fr 1fr; gap: 0 2.5rem;\n"
    "  align-items: start }\n";

static const char CHARTS[] =
    "figure { margin: 0 } figcaption { margin-bottom: .3rem }\n"
    "figure svg { display: block; width: 100%; background: var(--panel); stroke: var(--host);\n"
    "  border: 1px solid var(--line); shape-rendering: crispEdges }\n"
    ".shade1 { opacity: .3 } .shade2 { opacity: .5 } .shade3 { opacity: .75 }\n"
    "figure line { stroke: var(--paper); vector-effect: non-scaling-stroke }\n"
    "table { width: 100%; border-collapse: collapse; font-size: .9rem;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .13rem 0 .13rem .7rem }\n"
    "th { padding-left: 0; text-align: left; font-weight: inherit; white-space: nowrap }\n"
    "tfoot, .side { font-weight: 600 } tfoot tr { border-top: 1px solid var(--line) }\n"
    ".number { text-align: right; white-space: nowrap }\n"
    ".bar { width: 100% } #tree .bar { width: 50% }\n"
    ".bar > svg { display: block; width: 100%; height: .95rem; background: var(--panel) }\n"
    ".bar rect, .bar path { fill: var(--paint) }\n"
    ".bar path { stroke: var(--paint); stroke-width: .7px; vector-effect: non-scaling-stroke }\n"
    ".bar > .axis { background: none; fill: var(--faint); font-size: .75rem; overflow: visible }\n"
    ".axis text + text { text-anchor: middle }\n"
    ".plot { padding: .6rem 0 1.4rem 3rem }\n"
    ".plot svg { display: block; overflow: visible; fill: var(--faint); font-size: .75rem }\n"
    ".plot > svg { width: 100%; height: 15rem } .plot line { stroke: var(--line) }\n"
    ".plot polyline { fill: none; stroke: var(--host); stroke-width: 1.5px;\n"
    "  vector-effect: non-scaling-stroke }\n"
    ".part th { padding-left: .8rem; color: var(--faint) } .part path { opacity: .6 }\n"
    ".legend b { margin-right: 1rem; padding-left: .4rem; font-weight: inherit;\n"
    "  border-left: 1em solid var(--paint) }\n"
    ".findings tr + tr { border-top: 1px solid var(--panel) }\n"
    ".meaning { width: 100%; padding-left: 1.5rem }\n";

static const char MEDIA[] =
    "@media screen and (max-width: 56rem) { .tiles { grid-template-columns: repeat(3, 1fr) } }\n"
    "@media screen and (max-width: 40rem) {\n"
    "  .tiles { grid-template-columns: 1fr 1fr }\n"
    "  h1 { font-size: 1.3rem } table, thead { font-size: .78rem }\n"
    "  .pair { grid-template-columns: 1fr; gap: .7rem } .patterns { gap: .7rem }\n"
    "  th, td { padding-left: .35rem } th { padding-left: 0 }\n"
    "  .meaning, #tree td:nth-child(2), #timeline td:nth-child(3), .axis text:nth-child(even)\n"
    "    { display: none } }\n"
    "@media print {\n"
    "  :root { font-size: 13px }\n"
    "  body { padding: 0; print-color-adjust: exact;\n"
    "    -webkit-print-color-adjust: exact }\n"
    "  section { break-inside: avoid } }\n";

void show_style(FILE *file) {
    fprintf(file, "<style>\n%s%s%s%s</style>\n", COLOURS, TEXT, CHARTS, MEDIA);
}
