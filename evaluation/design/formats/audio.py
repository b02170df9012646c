from markupsafe import Markup

from evaluation.design.formats.media import MediaFormat, ShownFile

_PLAYER = Markup(
    '<audio src="{0.address}" aria-label="{0.description}" controls preload="metadata" '
    'controlslist="nodownload noplaybackrate"></audio>'
    '<input type="hidden" name="{0.field}" value="">'
)
_LISTENING = Markup('<span class="listen" role="status" data-heard="{1}">{0}</span>')


class Audio(MediaFormat):
    uses = ("full_listen",)
    suffixes: tuple[str, ...] = (".wav", ".mp3", ".flac", ".ogg", ".oga", ".opus")
    # These are known only so that they can be refused by name.
    suffixes += (".m4a", ".aac", ".aif", ".aiff", ".wma")
    accepted = "a WAV, MP3, FLAC or Ogg recording"

    def render(self, value: ShownFile) -> Markup:
        note = _LISTENING.format(*value.listening) if value.listening else ""
        return _PLAYER.format(value) + note
