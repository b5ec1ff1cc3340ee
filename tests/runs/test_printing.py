import matplotlib as mpl

from helpers.report.theme import new_figure, plain_ticks
from helpers.runs.printing import png_and_pdf
from helpers.runs.workers import assistant


def test_the_pdf_is_made_in_this_process_s_style():
    pdfs = {}
    with assistant() as printer:
        for font_type in (3, 42):
            with mpl.rc_context({"pdf.fonttype": font_type}):
                figure, axes = new_figure()
                plain_ticks(axes.xaxis)  # a formatter that plain pickle cannot send
                png, pdfs[font_type] = png_and_pdf(figure, printer)
    assert png.startswith(b"\x89PNG")
    assert b"/Type3" in pdfs[3].result() and b"/Type3" not in pdfs[42].result()
