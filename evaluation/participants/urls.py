from django.urls import path

from evaluation.participants import views

urlpatterns = [
    path("s/<slug:code>/", views.entry, name="entry"),
    path("p/<str:signed>/", views.participation, name="participation"),
]
