from django.urls import path

from evaluation.rater_site import entry, views

urlpatterns = [
    path("s/<slug:code>/", entry.entry, name="entry"),
    path("p/<str:signed>/", views.participation, name="participation"),
    path("p/<str:signed>/media/<int:number>", views.media, name="participation-media"),
    path("hooks/<slug:recruiter>/", entry.webhook, name="webhook"),
]
